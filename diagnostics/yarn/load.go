package yarn

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/config"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/reply"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
	"github.com/sparktune/sparktune/internal/bom"
	"github.com/sparktune/sparktune/internal/words"
)

const maxFileBytes = 256 << 20

// Options are the settings of [Load]. The zero value reads the files as they are.
type Options struct {
	// Settings are applied on top of the XML files, to try an edit. Keys are those of a [Setting].
	// For the Capacity Scheduler, root.a.capacity is short for yarn.scheduler.capacity.root.a.capacity.
	Settings map[string]string
	Logger   *slog.Logger

	_ [0]func()
}

// Load reads files of the kinds that the package overview lists. It returns a [*sparktune.InputError] for a file
// that it cannot read, and for a configuration that the ResourceManager would refuse.
//
// The limits are 256 MiB a reply, 64 MiB an XML file, 50,000 queues, 32 levels, 256 partitions, a million
// queues times partitions, and 8 kinds of resource. XML entities and includes are never fetched.
func Load(ctx context.Context, files []sparktune.Source, options Options) (*Cluster, error) {
	type content struct {
		name string
		text []byte
	}
	contents := make([]content, len(files))
	for i, f := range files {
		text, err := readText(f)
		if err != nil {
			return nil, problem.Place{File: f.String()}.Errorf("unreadable-file", "cannot read the file: %s", words.Cause(err))
		} else if len(text) > maxFileBytes {
			return nil, problem.Place{File: f.String()}.Errorf("limit-exceeded", "larger than the limit of %d MiB", maxFileBytes>>20)
		}
		contents[i] = content{f.String(), text}
	}
	slices.SortFunc(contents, func(a, b content) int { return cmp.Or(bytes.Compare(a.text, b.text), strings.Compare(a.name, b.name)) })
	contents = slices.CompactFunc(contents, func(a, b content) bool { return bytes.Equal(a.text, b.text) })

	s := &sources{names: resource.Standard()}
	for _, c := range contents {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		kind, err := s.read(c.name, c.text)
		if err != nil {
			return nil, err
		}
		if options.Logger != nil {
			options.Logger.InfoContext(ctx, "read", "file", c.name, "kind", kind, "bytes", len(c.text))
		}
	}
	if err := s.configure(options.Settings); err != nil {
		return nil, err
	}
	return newCluster(s)
}

// readText stops one byte past the limit.
func readText(source sparktune.Source) ([]byte, error) {
	file, err := source.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(bom.Reader(file), maxFileBytes+1))
}

// sources are the files, read but not yet related to each other.
type sources struct {
	names    resource.Names
	problems sparktune.Problems

	configurations []*config.Document
	properties     config.Properties // of all configurations
	allocations    *config.Document
	site           config.Site

	scheduler *reply.Scheduler
	fifo      bool
	nodes     []reply.Node // nil without a reply, as are the next three
	apps      []reply.App
	beans     []reply.Bean
	total     *resource.Vector
	only      map[string]string // the file of each kind of which there may be one
}

func (s *sources) read(name string, text []byte) (kind string, err error) {
	place := problem.Place{File: name}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return "", place.Errorf("unknown-file", "the file is empty; a standby ResourceManager answers with a redirect, which curl follows only with -L")
	case start[0] == '<':
		return s.readXML(name, text)
	case start[0] == '{':
		return s.readJSON(name, text)
	case bytes.HasPrefix(start, []byte("HTTP/")):
		return "", place.Errorf("unknown-file", "the file starts with HTTP headers: save the reply again without curl's -i")
	default:
		return "", place.Errorf("unknown-file", "the file starts with %.40q: want one of YARN's XML files, or a JSON reply of its ResourceManager", start)
	}
}

// claim refuses a second, different file of a kind.
func (s *sources) claim(kind, name string) (string, error) {
	if other, taken := s.only[kind]; taken {
		return "", problem.Place{File: name}.Errorf("conflicting-files", "%s is also a %s: give one of the two", other, kind)
	}
	if s.only == nil {
		s.only = map[string]string{}
	}
	s.only[kind] = name
	return kind, nil
}

func (s *sources) readXML(name string, text []byte) (string, error) {
	d, err := config.ReadXML(name, text)
	if err != nil {
		return "", err
	}
	s.problems = append(s.problems, d.Problems...)
	if d.Fair {
		s.allocations = d
		return s.claim("Fair Scheduler allocation file", name)
	}
	s.configurations = append(s.configurations, d)
	return "configuration", nil
}

func (s *sources) readJSON(name string, text []byte) (string, error) {
	d, err := reply.Read(name, text, &s.names)
	switch {
	case err != nil:
		return "", err
	case d.Scheduler != nil || d.FIFO:
		s.scheduler, s.fifo = d.Scheduler, d.FIFO
		return s.claim("scheduler reply", name)
	case d.Nodes != nil:
		s.nodes = latest(append(d.Nodes, s.nodes...), func(n reply.Node) (string, int64) { return n.ID, n.Seen })
		return "nodes reply", nil
	case d.Apps != nil:
		s.apps = latest(append(d.Apps, s.apps...), func(a reply.App) (string, int64) { return a.ID, a.Elapsed })
		return "apps reply", nil
	case d.Beans != nil:
		s.beans = d.Beans
		return s.claim("JMX dump", name)
	case d.Total != nil:
		s.total = d.Total
		return s.claim("cluster metrics reply", name)
	}
	configuration := &config.Document{File: name, Properties: config.Properties{}}
	for _, p := range d.Properties {
		configuration.Set(p[0], config.Property{Value: p[1], Place: problem.Place{File: name}})
	}
	s.configurations = append(s.configurations, configuration)
	return "configuration", nil
}

// latest keeps the newest entry for each id, so that replies which overlap count nothing twice.
func latest[T any](entries []T, stamp func(T) (id string, time int64)) []T {
	slices.SortStableFunc(entries, func(a, b T) int {
		idA, timeA := stamp(a)
		idB, timeB := stamp(b)
		return cmp.Or(strings.Compare(idA, idB), cmp.Compare(timeB, timeA))
	})
	return slices.CompactFunc(entries, func(a, b T) bool {
		idA, _ := stamp(a)
		idB, _ := stamp(b)
		return idA == idB
	})
}

// configure merges the configurations, settles which scheduler runs, and applies the caller's settings.
func (s *sources) configure(settings map[string]string) (err error) {
	if s.properties, err = config.Merge(s.configurations); err != nil {
		return err
	}
	if err := s.chooseScheduler(); err != nil {
		return err
	}
	_, hasCapacity := s.properties[config.RootQueuesKey]
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value := config.Property{Value: settings[key]}
		switch {
		case s.allocations != nil && config.IsFairKey(key):
			s.allocations.Properties[key] = value
		case hasCapacity && strings.HasPrefix(key, "root."):
			s.properties[queue.Prefix+key] = value
		case strings.HasPrefix(key, "yarn.") && (hasCapacity || !strings.HasPrefix(key, queue.Prefix)):
			s.properties[key] = value
		default:
			return &sparktune.OptionError{Option: "setting", Value: key, Want: "a key of yarn-site.xml, or of the scheduler's XML if that is among the files"}
		}
	}
	if s.site, err = config.ReadSite(s.properties); err != nil {
		return err
	}
	for _, name := range s.site.Resources {
		if _, err := s.names.Add(name); err != nil {
			return s.properties["yarn.resource-types"].Place.Errorf("limit-exceeded", "%v", err)
		}
	}
	return nil
}

// chooseScheduler drops the XML of the scheduler that does not run, since a configuration folder often holds both.
func (s *sources) chooseScheduler() error {
	listed, hasCapacity := s.properties[config.RootQueuesKey]
	class, named := s.properties["yarn.resourcemanager.scheduler.class"]
	fair := strings.Contains(class.Value, "FairScheduler")
	switch {
	case s.scheduler != nil:
		fair = s.scheduler.Tree.Fair
	case !hasCapacity || s.allocations == nil:
		return nil
	case !named:
		return listed.Place.Errorf("conflicting-files", "this and %s configure different schedulers: give one of them, or yarn-site.xml too", s.allocations.File)
	}
	if fair && hasCapacity {
		s.problems = append(s.problems, problem.Place{File: listed.Place.File}.Warnf("file-not-used", "not used, because the cluster runs the Fair Scheduler"))
		delete(s.properties, config.RootQueuesKey)
	} else if !fair && s.allocations != nil {
		s.problems = append(s.problems, problem.Place{File: s.allocations.File}.Warnf("file-not-used", "not used, because the cluster runs the Capacity Scheduler"))
		s.allocations = nil
	}
	return nil
}
