package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
	"github.com/sparktune/sparktune/internal/words"
)

// submissionRules reject an application outright.
func submissionRules() []rule {
	return []rule{stoppedRule(), {(*site).acceptsApps, (*site).explainMaxApps}}
}

func stoppedRule() rule { return rule{(*site).isOpen, (*site).explainStopped} }

// partitionRules keep a queue from a partition, whatever it asks for.
func partitionRules() []rule {
	return []rule{{(*site).hasNodes, (*site).explainNoNodes}, {(*site).hasAccess, (*site).explainAccess}}
}

func runningRule() rule { return rule{(*site).runsApps, (*site).explainRunningCap} }

func (s *site) isOpen(ask) bool {
	return !slices.ContainsFunc(s.path, func(l level) bool { return l.queue.Stopped })
}

func (s *site) explainStopped(ask) Reason {
	var settings []Setting
	for _, l := range s.path {
		if l.queue.Stopped {
			settings = append(settings, s.setting(l.queue, "state", "", "RUNNING"))
		}
	}
	return because(QueueStopped, "%s is stopped, so new applications are rejected", s.leaf.Path).remedied(settings, "")
}

// maxApps returns how many applications the leaf accepts.
func (s *site) maxApps() int {
	if s.leaf.MaxApps >= 0 {
		return s.leaf.MaxApps
	}
	base := s.Tree.MaxApps
	if s.Tree.MaxAppsEach > 0 {
		if base = min(base, s.Tree.MaxAppsEach); s.leaf.Partitions[""].Min.Absolute == nil {
			return base
		}
	}
	var fraction float32
	for label := range s.leaf.Partitions {
		fraction = max(fraction, s.Share(s.leaf, label).Fraction)
	}
	return int(resource.Truncate(float64(float32(base) * fraction)))
}

func (s *site) maxAppsPerUser(maxApps int) int {
	if s.leaf.UserFactor == -1 {
		return maxApps
	}
	return min(maxApps, int(resource.Truncate(float64(float32(maxApps)*(s.leaf.UserPercent/100)*s.leaf.UserFactor))))
}

func (s *site) acceptsWith(maxApps, perUser int, a ask) bool {
	return s.status(s.leaf).Apps+a.count <= maxApps && s.user.apps+a.count <= perUser
}

func (s *site) appLimits() (maxApps, perUser int) {
	if maxApps = s.maxApps(); s.leaf.MaxAppsPerUser >= 0 {
		return maxApps, s.leaf.MaxAppsPerUser
	}
	return maxApps, s.maxAppsPerUser(maxApps)
}

func (s *site) acceptsApps(a ask) bool {
	if s.Tree.Fair || s.leaf.Dynamic && s.leaf.Parent.Managed {
		return true
	}
	maxApps, perUser := s.appLimits()
	return s.acceptsWith(maxApps, perUser, a)
}

func (s *site) explainMaxApps(a ask) Reason {
	maxApps, perUser := s.appLimits()
	reason := because(MaxApplications, "%s accepts %s, %d of them from one user, and has %d, so %d more would not all be accepted",
		s.leaf.Path, words.Count(maxApps, "application"), perUser, s.status(s.leaf).Apps, a.count)
	if maxApps == 0 && s.leaf.MaxApps < 0 {
		reason.Message = s.leaf.Path + " rejects every application: its share of maximum-applications follows its guaranteed capacity, and comes to 0"
	}
	var settings []Setting
	if enough, found := least(0, 1<<24, 1, func(n float32) bool { return s.acceptsWith(int(n), s.maxAppsPerUser(int(n)), a) }); found {
		settings = append(settings, s.setting(s.leaf, "maximum-applications", "", decimal(enough)))
	}
	return reason.remedied(settings, "submit fewer at once")
}

func (s *site) runsApps(a ask) bool {
	return s.user.runnable+a.count <= s.Tree.RunningCap(s.user.name) &&
		!slices.ContainsFunc(s.path, func(l level) bool { return l.runnable+a.count > l.queue.MaxRunning })
}

func (s *site) explainRunningCap(a ask) Reason {
	var caps []string
	var settings []Setting
	note := func(who string, limit, running int, setting Setting) {
		if running+a.count > limit {
			setting.Value = strconv.Itoa(running + a.count)
			caps = append(caps, fmt.Sprintf("%s may run %s at once and runs %d", who, words.Count(limit, "application"), running))
			settings = append(settings, setting)
		}
	}
	for _, l := range slices.Backward(s.path) {
		note(l.queue.Path, l.queue.MaxRunning, l.runnable, s.setting(l.queue, "max-parallel-apps", "maxRunningApps", ""))
	}
	note(s.who(), s.Tree.RunningCap(s.user.name), s.user.runnable, s.userCapSetting())
	return because(RunningAppCap, "%s; %d more must run", strings.Join(caps, "; "), a.count).remedied(settings, "wait for one to end")
}

func (s *site) userCapSetting() Setting {
	switch {
	case s.Tree.Fair && s.user.name == "":
		return Setting{File: fairFile, Key: "userMaxAppsDefault"}
	case s.Tree.Fair:
		return Setting{File: fairFile, Key: "user." + s.user.name + ".maxRunningApps"}
	case s.user.name == "":
		return Setting{File: capacityFile, Key: queue.Prefix + "user.max-parallel-apps"}
	}
	return Setting{File: capacityFile, Key: queue.Prefix + "user." + s.user.name + ".max-parallel-apps"}
}

func (s *site) hasNodes(ask) bool {
	rooms, listed := s.Rooms[s.label]
	return (!s.Sized(s.label) || s.calc.Total[resource.Memory] > 0) && (!listed || len(rooms) > 0)
}

func (s *site) explainNoNodes(ask) Reason {
	remedy := "start a NodeManager, or find out why the nodes are unhealthy or lost"
	if s.label != "" {
		remedy = "give a running node the label " + s.label + ", or ask for another partition"
	}
	return because(NoUsableNode, "%s has no running node", problem.Partition(s.label)).remedied(nil, remedy)
}

func (s *site) shutOut(l level) bool {
	if s.Sized(s.label) {
		return l.Max[resource.Memory] == 0 && s.calc.Total[resource.Memory] > 0
	}
	return l.MaxFraction == 0
}

func (s *site) hasAccess(ask) bool {
	return s.Tree.Fair || s.leaf.Reaches(s.label) && !slices.ContainsFunc(s.path, s.shutOut)
}

func (s *site) explainAccess(a ask) Reason {
	reason := because(WrongPartition, "%s asks for %s, where its maximum is 0", s.leaf.Path, problem.Partition(s.label))
	var settings []Setting
	for _, l := range s.path {
		if !l.queue.Reaches(s.label) {
			reason = because(WrongPartition, "%s may not use %s", s.leaf.Path, problem.Partition(s.label))
			settings = append(settings, s.setting(l.queue, "accessible-node-labels", "", strings.Join(append(slices.Clone(l.queue.Access), s.label), ",")))
		}
	}
	raised, possible := s.raiseMaxima(a)
	if settings = append(settings, raised...); !possible {
		settings = nil
	}
	otherwise := "give the queue a capacity there"
	if settings != nil {
		otherwise = "use another queue"
	}
	for _, label := range s.Tree.Labels {
		share := s.Share(s.leaf, label)
		if label != s.label && s.leaf.Reaches(label) && (share.Max[resource.Memory] > 0 || !s.Sized(label) && share.MaxFraction > 0) {
			otherwise = fmt.Sprintf("ask for %s, where the queue has capacity (default-node-label-expression, or spark.yarn.am.nodeLabelExpression and spark.yarn.executor.nodeLabelExpression)", problem.Partition(label))
			break
		}
	}
	return reason.remedied(settings, otherwise)
}

// largest returns the largest container that the leaf may ask for.
func (s *site) largest() resource.Vector {
	allowed, _ := s.Allocation(s.leaf)
	return allowed.AtMost(s.LargestNode)
}

// explainTooLarge explains a request that is not within largest. YARN checks every resource here, whatever the calculator.
func (s *site) explainTooLarge(noun string, request resource.Vector) Reason {
	allowed, setter := s.Allocation(s.leaf)
	if !request.Within(s.LargestNode) {
		return because(ContainerTooLarge, "%s of %s is rejected: the largest node has %s", noun, s.Names.Spell(request), s.Names.Spell(s.LargestNode)).
			remedied(nil, "ask for a smaller container, or add larger nodes")
	}
	needed := request.Up(s.Increment).AtMost(s.LargestNode)
	var settings []Setting
	for r, name := range s.Names {
		suffix, value := "-"+strings.TrimPrefix(name, "memory-"), strconv.FormatInt(needed[r], 10)
		if request[r] > s.Maximum[r] && r <= resource.VCores {
			settings = append(settings, Setting{siteFile, "yarn.scheduler.maximum-allocation" + suffix, value})
		} else if request[r] > s.Maximum[r] {
			settings = append(settings, Setting{siteFile, "yarn.resource-types." + name + ".maximum-allocation", value})
		}
	}
	// The leaf's own setting overrides any that it inherits.
	if setter != nil && (setter.Parent != nil || !s.Reported) {
		raised := allowed
		for r := range raised {
			if request[r] > allowed[r] {
				raised[r] = needed[r]
			}
		}
		settings = append(settings, s.allocationSettings(allowed, raised)...)
	}
	return because(ContainerTooLarge, "%s of %s is rejected: the maximum allocation of %s is %s", noun, s.Names.Spell(request), s.leaf.Path, s.Names.Spell(allowed)).
		remedied(settings, "ask for a smaller container")
}

func (s *site) allocationSettings(allowed, raised resource.Vector) (settings []Setting) {
	_, listed := s.leaf.Allocation.Of("") // only maximum-allocation speaks for the resources that it leaves out
	if s.Tree.Fair || listed || !slices.Equal(raised[resource.VCores+1:], allowed[resource.VCores+1:]) {
		return []Setting{s.setting(s.leaf, "maximum-allocation", "maxContainerAllocation", s.list(raised, resource.MemoryName))}
	}
	for r, suffix := range []string{"-mb", "-vcores"} {
		if raised[r] != allowed[r] {
			settings = append(settings, s.setting(s.leaf, "maximum-allocation"+suffix, "", strconv.FormatInt(raised[r], 10)))
		}
	}
	return settings
}

// list writes v as a setting, such as memory-mb=4096,vcores=4, without what is unlimited.
func (s *site) list(v resource.Vector, memoryName string) string {
	var entries []string
	for r, name := range s.Names {
		if r == resource.Memory {
			name = memoryName
		}
		if v[r] < resource.Unlimited {
			entries = append(entries, name+"="+strconv.FormatInt(v[r], 10))
		}
	}
	return strings.Join(entries, ",")
}
