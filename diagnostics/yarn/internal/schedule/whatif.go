package schedule

import (
	"slices"
	"sort"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A Request is for equal applications that one user submits together.
type Request struct {
	Leaf                    *queue.Queue
	User, Label             string
	Master, Executor        resource.Vector // a zero Master is an unmanaged one
	Executors, Applications int
}

// An Outcome is what a request gets.
type Outcome struct {
	Running, Executors        int // Executors is over all running applications
	Master, Executor, Largest resource.Vector
	Reasons                   []Reason // the binding one first
}

// WhatIf starts the applications' masters, then grants executors until a limit binds.
func (v *View) WhatIf(r Request) Outcome {
	v.joining = r.Leaf
	s := v.site(r.Leaf, r.Label).as(r.User)
	largest := s.largest()
	out := Outcome{Largest: largest, Executor: v.normalize(r.Executor, largest)}
	if !r.Master.Zero() {
		out.Master = v.normalize(r.Master, largest)
	}
	masters := ask{out.Master, r.Applications}
	everything := ask{masters.total().Plus(out.Executor.Times(r.Executors * r.Applications)), 1}
	out.Reasons = s.refusals(partitionRules(), everything)
	if !r.Master.Within(largest) {
		out.Reasons = append(out.Reasons, s.locate(s.explainTooLarge("an application master", r.Master)))
	}
	if !r.Executor.Within(largest) { // Spark checks this before it submits
		out.Reasons = append(out.Reasons, s.locate(s.explainTooLarge("an executor", r.Executor)))
	}
	if out.Reasons != nil {
		if s.hasNodes(everything) {
			out.Reasons = append(out.Reasons, s.refusals(submissionRules(), masters)...)
		}
		return out
	}

	out.Running, out.Reasons = s.grant(s.startRules(r.Master.Zero()), masters)
	if out.Running == 0 || r.Executors == 0 {
		return out
	}
	if !r.Master.Zero() {
		s = s.holding(ask{out.Master, out.Running})
	}
	granted, reasons := s.grant(containerRules(), ask{out.Executor, r.Executors * out.Running})
	out.Executors, out.Reasons = granted, append(out.Reasons, reasons...)
	return out
}

func (s *site) startRules(unmanaged bool) []rule {
	rules := append(submissionRules(), runningRule())
	switch {
	case !unmanaged:
		return slices.Concat(rules, []rule{s.masterRule()}, containerRules())
	case s.Tree.Fair:
		return rules
	}
	// An unmanaged master has no container, yet is charged the minimum allocation on the default partition.
	home, charge := s, s.Minimum
	if s.label != "" {
		home = s.site(s.leaf, "").as(s.user.name)
	}
	return append(rules, rule{
		func(_ *site, a ask) bool { return home.activates(ask{charge, a.count}) },
		func(_ *site, a ask) Reason {
			reason := home.explainAMLimit(ask{charge, a.count})
			reason.Message += " (an unmanaged master counts as the minimum allocation)"
			return reason.remedied(reason.Settings, "run fewer applications at once")
		},
	})
}

// grant returns how much of an ask the rules allow, and why not all: first the rule that binds, then those that would next.
func (s *site) grant(rules []rule, a ask) (granted int, reasons []Reason) {
	granted = a.count
	for _, r := range rules {
		if r.allows(s, a) {
			continue
		}
		reason := s.locate(r.explain(s, a))
		if allowed := sort.Search(a.count, func(n int) bool { return !r.allows(s, ask{a.size, n + 1}) }); allowed < granted {
			granted, reasons = allowed, slices.Insert(reasons, 0, reason)
		} else {
			reasons = append(reasons, reason)
		}
	}
	return granted, reasons
}
