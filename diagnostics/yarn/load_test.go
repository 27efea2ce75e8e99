package yarn_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

// answers returns the JSON of every answer, or of its error.
func answers(tb testing.TB, cluster *yarn.Cluster, hardware yarn.Hardware) string {
	var all []any
	add := func(answer any, err error) { all = append(all, answer, err != nil) }
	add(cluster.Capacity(tb.Context(), yarn.CapacityOptions{Hardware: hardware}))
	add(cluster.Metrics(tb.Context(), yarn.MetricsOptions{}))
	for _, queue := range []string{"", "etl"} {
		add(cluster.DryRun(tb.Context(), yarn.DryRunOptions{Parent: queue, Hardware: hardware}))
		request := yarn.Request{Queue: queue, AM: size(1024, 1), Executor: size(4096, 2), Executors: 9, Applications: 3}
		add(cluster.WhatIf(tb.Context(), request, yarn.WhatIfOptions{Hardware: hardware}))
	}
	return string(must(json.Marshal(all))(tb))
}

func TestOrderAndEncodingOfFilesDoNotMatter(t *testing.T) {
	texts := wholeSample(t)
	want := answers(t, load(t, texts...), yarn.Hardware{})
	random := rand.New(rand.NewPCG(7, 8))
	for _, resave := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		func(text string) string { // as Windows PowerShell redirects
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, `"1.0"?>`, `"1.0" encoding="UTF-16"?>`, 1)))(t)
		},
	} {
		var saved []string
		for _, i := range random.Perm(len(texts)) {
			saved = append(saved, resave(texts[i]))
		}
		if answers(t, load(t, saved...), yarn.Hardware{}) != want {
			t.Errorf("another answer for files that start %.20q", saved[0])
		}
	}
}

func TestQuirksOfReplies(t *testing.T) {
	const leaf = `"queueName":"a","resourcesUsed":{"memory":2048,"vCores":2}`
	const fairLeaf = `{"queueName":"root.a","usedResources":{"memory":2048,"vCores":2}}`
	capacity := func(info string) string { return `{"scheduler":{"schedulerInfo":{"queueName":"root",` + info + `}}}` }
	fair := func(children string) string {
		return `{"scheduler":{"schedulerInfo":{"rootQueue":{"queueName":"root",` + children + `}}}}`
	}
	for quirk, reply := range map[string]string{
		"a list of one as an object": capacity(`"@xsi.type":"capacityScheduler","queues":{"queue":{` + leaf + `}}`),
		"type as an array":           capacity(`"type":["capacityScheduler"],"queues":{"queue":[{` + leaf + `,"users":null,"queues":{}}]}`),
		"numbers as strings":         capacity(`"usedCapacity":"NaN","queues":{"queue":[{"queueName":"a","capacity":"INF","resourcesUsed":{"memory":"2048","vCores":"2","GPUs":1}}]}`),
		"children as a bare array":   fair(`"childQueues":[` + fairLeaf + `]`),
		"a repeated key":             fair(`"childQueues":` + fairLeaf + `,"childQueues":{"queueName":"root.b"}`),
		"bare NaN and Infinity":      `{"beans":[{"name":"Hadoop:service=ResourceManager,name=QueueMetrics,q0=root,q1=a","tag.Queue":"root.b","x":NaN,"y" : -Infinity,"AllocatedMB":2048,"AllocatedVCores":2}]}`,
		"one application":            `{"app":{"id":"application_1_1","queue":"a","state":"RUNNING","allocatedMB":2048,"allocatedVCores":2,"memorySeconds":9223372036854775807}}`,
	} {
		wantAmount(t, quirk, metric(t, metricsOf(t, reply), "", "root.a", "").Allocated, size(2048, 2))
	}
}

func TestFilesThatCannotBeUsedNameTheCause(t *testing.T) {
	deep, wide := []string{"root.queues=q"}, make([]string, 50_000)
	for path := "root.q"; len(deep) < 40; path += ".q" {
		deep = append(deep, path+".queues=q")
	}
	var labels []string
	for i := range wide {
		if wide[i] = fmt.Sprint("q", i); i < 200 {
			labels = append(labels, fmt.Sprintf("root.accessible-node-labels.l%d.capacity=100", i))
		}
	}
	for _, c := range []struct {
		code   sparktune.Code
		phrase string
		texts  []string
	}{
		{"unknown-file", "empty", []string{" \n"}},
		{"unknown-file", "Accept: application/json", []string{`<?xml version="1.0"?><scheduler/>`}},
		{"unknown-file", "web page", []string{`<!DOCTYPE html><html><body>Sign in<br></body>`}},
		{"unknown-file", "-i", []string{"HTTP/1.1 200 OK\r\n\r\n{}"}},
		{"unknown-file", "not allowed", []string{`{"RemoteException":{"message":"not allowed"}}`}},
		{"unknown-file", "Spark's own", []string{`<allocations><pool name="a"><minShare>2</minShare></pool></allocations>`}},
		{"bad-json", "file0:2", []string{"{\"beans\":[{\"x\":NaN},\n{\"name\""}},
		{"bad-xml", "file0:2", []string{"<configuration>\n<property></configuration>"}},
		{"bad-xml", "never expanded", []string{`<!DOCTYPE c [<!ENTITY e SYSTEM "secret.txt">]><configuration>&e;</configuration>`}},
		{"bad-reply", `queue root.a: memory is "lots"`, []string{`{"scheduler":{"schedulerInfo":{"queues":{"queue":{"queueName":"a","resourcesUsed":{"memory":"lots"}}}}}}`}},
		{"conflicting-files", "also configures", []string{twoQueues(), twoQueues("root.etl.priority=1")}},
		{"conflicting-files", "different schedulers", []string{twoQueues(), fairQueue("")}},
		{"conflicting-files", "scheduler reply", []string{capacityReply("a", 0, 0), capacityReply("b", 0, 0)}},
		{"bad-queue-name", "listed twice", []string{xmlOf("root.queues=a,a")}},
		{"limit-exceeded", "32 levels", []string{xmlOf(deep...)}},
		{"limit-exceeded", "50000 queues", []string{xmlOf("root.queues=" + strings.Join(wide, ","))}},
		{"limit-exceeded", "multiplied", []string{xmlOf(append(labels, "root.queues="+strings.Join(wide[:5000], ","), vectors)...)}},
		{"limit-exceeded", "nests deeper", []string{strings.Repeat(`{"a":`, 400) + "1" + strings.Repeat("}", 400)}},
	} {
		_, err := tryLoad(t, nil, c.texts...)
		wantInputError(t, err, c.code, c.phrase)
	}
}

func TestAnIncludeIsReportedNotFollowed(t *testing.T) {
	file := strings.Replace(twoQueues(), "<property>", `<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="more.xml"/><property>`, 1)
	wantProblem(t, load(t, file).Problems(), "include-not-read", "more.xml")
}

func TestAQuestionNamesTheEndpointThatItLacks(t *testing.T) {
	_, err := load(t, twoQueues()).Metrics(t.Context(), yarn.MetricsOptions{})
	wantInputError(t, err, "missing-file", "/jmx")
	_, err = load(t, twoQueues()).DryRun(t.Context(), yarn.DryRunOptions{})
	wantInputError(t, err, "missing-file", "/ws/v1/cluster/scheduler")
	_, err = load(t, sample(t, "jmx.json")...).DryRun(t.Context(), yarn.DryRunOptions{})
	wantInputError(t, err, "missing-file", "/ws/v1/cluster/scheduler")
	_, err = load(t, twoQueues()).Capacity(t.Context(), yarn.CapacityOptions{})
	wantInputError(t, err, "partition-size-unknown", "/ws/v1/cluster/nodes")
}

func TestXMLThatIsNotWhatRunsIsPointedOut(t *testing.T) {
	if problems := load(t, wholeSample(t)...).Problems(); len(problems) > 0 {
		t.Errorf("the sample agrees with itself, but got %v", problems)
	}
	other := load(t, twoQueues(), sample(t, "scheduler.json")[0])
	wantProblem(t, other.Problems(), "files-disagree", "root.ml")
	wantProblem(t, other.Problems(), "settings-differ", "root.etl")
}

// FuzzLoad covers every reader, and asks all questions of whatever loads.
func FuzzLoad(f *testing.F) {
	usage := capacityReply("default", 4096, 2048, "etl", 20480, 1024)
	f.Add(twoQueues(vectors, dominant, "root.etl.maximum-capacity=[memory=4Gi,vcores=50%]", "root.etl.accessible-node-labels.x.capacity=2w"), usage)
	f.Add(twoQueues("root.etl.auto-queue-creation-v2.enabled=true", "yarn.scheduler.minimum-allocation-mb=${yarn.x}", "yarn.x=512"), usage)
	f.Add(xmlOf("root.queues=etl", "root.etl.capacity=[memory=2048,vcores=1]", "root.etl.maximum-allocation=memory-mb=4G,vcores=2"),
		`{"nodes":{"node":[{"id":"n:1","state":"RUNNING","availMemoryMB":8192,"availableVirtualCores":-1,"nodeLabels":["x"]}]}}`)
	f.Add(fairQueue("<weight>2</weight><maxResources>50% cpu, 20% memory</maxResources><minResources>1 mb,1 vcores</minResources>"),
		fairReply("DRF", `{"queueName":"root.etl","pendingContainers":2,"numPendingApps":1,"demandResources":`+amount(4096, 2)+`}`))
	f.Add(usage, `{"apps":{"app":[{"id":"application_1_1","queue":"etl","state":"ACCEPTED","diagnostics":"AM resource limit exceeded","resourceRequests":[{"resourceName":"*","numContainers":1,"capability":{"memory":1024}}]}]}}`)
	f.Add(`{"beans":[{"name":"a:name=PartitionQueueMetrics,partition=x,q0=root,user=u","AllocatedResource.gpu":1,"AvailableMB":NaN}]}`, `{"properties":[{"key":"yarn.resource-types","value":"gpu"}]}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, texts := range [][]string{{first}, {second}, {first, second}} {
			cluster, err := tryLoad(t, nil, texts...)
			if err != nil {
				continue
			}
			for _, hardware := range []yarn.Hardware{{}, workers(4, 16384, 8)} {
				if answers(t, cluster, hardware) != answers(t, must(tryLoad(t, nil, texts...))(t), hardware) {
					t.Error("the same files gave two answers")
				}
			}
		}
	})
}

func TestParseResources(t *testing.T) {
	got := must(yarn.ParseResources("memory=4g, vcores=2,yarn.io/gpu=1"))(t)
	if want := "memory-mb=4096,vcores=2,yarn.io/gpu=1"; got.String() != want {
		t.Errorf("got %v, want %s", got, want)
	}
	for _, text := range []string{"", "4096", "memory-mb=1.5", "vcores=-1", "vcores=1,vcores=2", "[memory=1]"} {
		if _, err := yarn.ParseResources(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
