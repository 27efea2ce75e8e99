package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

const (
	prefix       = "yarn.scheduler.capacity."
	capacityFile = "capacity-scheduler.xml"
	fairFile     = "fair-scheduler.xml"
	siteFile     = "yarn-site.xml"
	dominant     = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
	noLabel      = "-" // a request that names none
)

type settings = map[string]string

type node struct {
	label string
	size  yarn.Resources
}

// A setup is a cluster to start. Queues holds the scheduler's settings, the Capacity Scheduler's without their prefix.
type setup struct {
	fair         bool
	queues, site settings
	nodes        []node
}

func (s setup) String() string {
	return fmt.Sprintf("queues %v site %v nodes %v", s.queues, s.site, s.nodes)
}

func size(memory, vcores int) yarn.Resources {
	return yarn.Resources{Memory: sparktune.MiB(memory), VCores: vcores}
}

func equalNodes(count int, label string, each yarn.Resources) []node {
	return slices.Repeat([]node{{label, each}}, count)
}

func (s setup) file() string {
	if s.fair {
		return fairFile
	}
	return capacityFile
}

// hardware returns the setup's partitions. It counts nodes, so it is exact only where they are equal.
func (s setup) hardware() yarn.Hardware {
	partitions := map[string]yarn.Partition{"": {}}
	for _, n := range s.nodes {
		p := partitions[n.label]
		p.Nodes, p.Total.Memory, p.Total.VCores = p.Nodes+1, p.Total.Memory+n.size.Memory, p.Total.VCores+n.size.VCores
		for name, amount := range n.size.Custom {
			p.Total.Custom = map[string]int64{name: p.Total.Custom[name] + amount}
		}
		partitions[n.label] = p
	}
	return yarn.Hardware{Partitions: partitions}
}

// A manager is the Java process that holds the ResourceManager, and the folder of its files.
type manager struct {
	process *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	folder  string
	current setup
}

func startManager(classpath string) *manager {
	m := &manager{folder: must(os.MkdirTemp("", "yarn-peer"))}
	m.write("log4j.properties", "log4j.rootLogger=OFF\n")
	m.write("hadoop-metrics2.properties", "*.period=1\n")
	m.process = exec.Command("java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-Djava.io.tmpdir="+m.folder, "-cp", m.folder+":"+classpath, "Peer")
	m.process.Dir = m.folder
	m.process.Stderr = must(os.Create(filepath.Join(m.folder, "stderr")))
	m.input, m.output = must(m.process.StdinPipe()), bufio.NewReader(must(m.process.StdoutPipe()))
	require(m.process.Start())
	return m
}

func (m *manager) close() {
	require(errors.Join(m.input.Close(), m.process.Wait(), os.RemoveAll(m.folder)))
}

func (m *manager) write(name, text string) {
	require(os.WriteFile(filepath.Join(m.folder, name), []byte(text), 0o644))
}

func (m *manager) read(name string) []byte { return must(os.ReadFile(filepath.Join(m.folder, name))) }

// do sends a command. The error is the ResourceManager's refusal.
func (m *manager) do(fields ...any) (string, error) {
	words := make([]string, len(fields))
	for i, field := range fields {
		words[i] = fmt.Sprint(field)
	}
	must(fmt.Fprintln(m.input, strings.Join(words, "\t")))
	verdict, answer, _ := strings.Cut(strings.TrimSuffix(must(m.output.ReadString('\n')), "\n"), " ")
	if verdict != "ok" {
		return "", errors.New(answer)
	}
	return answer, nil
}

func (m *manager) start(s setup, web bool) error {
	s.queues, s.site = maps.Clone(s.queues), maps.Clone(s.site)
	m.current = s
	m.writeConfiguration()
	if _, err := m.do("start", web); err != nil {
		return err
	}
	for _, n := range s.nodes {
		must(m.do("node", n.label, n.size))
	}
	return nil
}

func (m *manager) writeConfiguration() {
	site := settings{"yarn.resourcemanager.hostname": "127.0.0.1", "yarn.scheduler.maximum-allocation-mb": "65536", "yarn.scheduler.maximum-allocation-vcores": "64"}
	maps.Copy(site, m.current.site)
	if m.current.fair {
		site["yarn.resourcemanager.scheduler.class"] = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
		m.write(fairFile, allocationsXML(m.current.queues))
	} else {
		m.write(capacityFile, configurationXML(prefix, m.current.queues))
	}
	m.write(siteFile, configurationXML("", site))
}

// apply edits the scheduler's file as reasons advise, and refreshes the queues. It reports whether there was an edit.
func (m *manager) apply(reasons ...yarn.Reason) (edited bool, err error) {
	for _, r := range reasons {
		for _, s := range r.Settings {
			if s.File != siteFile {
				m.current.queues[strings.TrimPrefix(s.Key, prefix)], edited = s.Value, true
			}
		}
	}
	m.writeConfiguration()
	_, err = m.do("refresh")
	return edited, err
}

func (m *manager) settle() { must(m.do("settle")) }

// granted returns whether an application can be given executors, and how many it has.
func (m *manager) granted(app string) (started bool, executors int) {
	must(fmt.Sscan(must(m.do("granted", app)), &started, &executors))
	return started, executors
}

// run submits an application, lets it start if it can, and then has it ask for executors.
func (m *manager) run(queue, user, label string, master, executor yarn.Resources, executors int) (string, error) {
	app, err := m.do("submit", queue, user, label, master, 0)
	if err != nil {
		return "", err
	}
	m.settle()
	if started, _ := m.granted(app); executors > 0 && (started || master.Memory == 0) {
		_, err = m.do("ask", app, executor, executors, label)
		m.settle()
	}
	return app, err
}

// save fetches replies by the names scheduler, nodes, apps and jmx, and returns the names of their files.
func (m *manager) save(replies ...string) (files []string) {
	for _, reply := range replies {
		endpoint := "/ws/v1/cluster/" + reply
		if reply == "jmx" {
			endpoint = "/jmx?qry=Hadoop:service=ResourceManager,name=*QueueMetrics,*"
		}
		files = append(files, reply+".json")
		must(m.do("save", endpoint, filepath.Join(m.folder, reply+".json")))
	}
	return files
}

func (m *manager) load(names ...string) (*yarn.Cluster, error) {
	var files []sparktune.Source
	for _, name := range names {
		files = append(files, sparktune.SourceOf(name, m.read(name)))
	}
	return yarn.Load(context.Background(), files, yarn.Options{})
}

func configurationXML(keyPrefix string, values settings) string {
	text := "<?xml version=\"1.0\"?>\n<configuration>\n"
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text += fmt.Sprintf("  <property>\n    <name>%s</name>\n    <value>%s</value>\n  </property>\n", keyPrefix+key, values[key])
	}
	return text + "</configuration>\n"
}

// allocationsXML nests keys such as root.a.weight and user.alice.maxRunningApps.
func allocationsXML(values settings) string {
	var elements func(path, tag, indent string) string
	elements = func(path, tag, indent string) (text string) {
		var nested []string
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if rest, below := strings.CutPrefix(key, path); !below {
				continue
			} else if name, _, deeper := strings.Cut(rest, "."); deeper {
				nested = append(nested, name)
			} else {
				text += fmt.Sprintf("%s<%s>%s</%[2]s>\n", indent, name, values[key])
			}
		}
		for _, name := range slices.Compact(nested) {
			if path+name == "user" {
				text += elements("user.", "user", indent)
			} else {
				text += fmt.Sprintf("%s<%s name=%q>\n%s%[1]s</%[2]s>\n", indent, tag, name, elements(path+name+".", tag, indent+"  "))
			}
		}
		return text
	}
	return "<?xml version=\"1.0\"?>\n<allocations>\n" + elements("", "queue", "  ") + "</allocations>\n"
}
