package schedule

import (
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/capacity"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/reply"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
	"github.com/sparktune/sparktune/internal/words"
)

// A site is a leaf on one partition, as one of its users meets it.
type site struct {
	*View
	leaf  *queue.Queue
	label string
	calc  resource.Calculator
	path  []level // from the root to the leaf
	rooms []Room

	amUsed resource.Vector
	active int // applications whose master counts against the limits
	users  map[string]*reply.User
	asking crowd // all users with a pending request
	user   tenant
}

type level struct {
	queue *queue.Queue
	capacity.Share
	used     resource.Vector
	runnable int
}

type crowd struct {
	used   resource.Vector
	weight float32
	count  int
}

type tenant struct {
	name           string
	used, amUsed   resource.Vector
	weight         float32
	apps, runnable int
	others         crowd // the other users with a pending request
	lastLimit      resource.Vector
}

// An ask is for count more containers, or for count more applications with masters of that size.
type ask struct {
	size  resource.Vector
	count int
}

func (a ask) total() resource.Vector { return a.size.Times(a.count) }

// A rule is one of YARN's checks. If it allows an ask, it allows any ask for fewer.
type rule struct {
	allows  func(*site, ask) bool
	explain func(*site, ask) Reason // the remedy lets the whole ask pass
}

func (v *View) site(leaf *queue.Queue, label string) *site {
	status := v.status(leaf)
	s := &site{View: v, leaf: leaf, label: label, calc: v.calc(label), rooms: v.Rooms[label], amUsed: v.usage(leaf, label).AMUsed, active: status.Active}
	lineage := leaf.Lineage()
	s.path = make([]level, len(lineage))
	for i, q := range lineage {
		s.path[i] = level{q, v.Share(q, label), v.usage(q, label).Used, v.status(q).Runnable}
	}
	if len(status.Users) > 0 {
		s.users = make(map[string]*reply.User, len(status.Users))
	}
	for i := range status.Users {
		u := &status.Users[i]
		if s.users[u.Name] = u; u.Asking || u.Inactive > 0 {
			s.asking = crowd{s.asking.used.Plus(s.heldBy(u).Used), s.asking.weight + u.Weight, s.asking.count + 1}
		}
	}
	return s.as("")
}

func (s *site) heldBy(u *reply.User) *reply.Usage {
	if held := u.Partitions[s.label]; held != nil {
		return held
	}
	return &s.nothing
}

// as returns the site as a user meets it. The empty name is a user who has nothing yet.
func (s *site) as(name string) *site {
	own := *s
	own.user = tenant{name: name, weight: 1, others: s.asking, runnable: s.UserRunning[name]}
	if u := s.users[name]; u != nil {
		held := s.heldBy(u)
		own.user.used, own.user.amUsed, own.user.apps, own.user.lastLimit = held.Used, held.AMUsed, u.Apps, u.LastLimit
		if u.Asking || u.Inactive > 0 {
			own.user.others = crowd{s.asking.used.Minus(held.Used), s.asking.weight - u.Weight, s.asking.count - 1}
		}
		if s.Reported {
			own.user.weight = u.Weight
		}
	}
	if weight, set := s.leaf.UserWeights[name]; set {
		own.user.weight = weight
	}
	return &own
}

// holding returns the site after its user has been granted containers, each on the emptiest node in turn.
func (s *site) holding(a ask) *site {
	after := *s
	after.path, after.rooms = slices.Clone(s.path), slices.Clone(s.rooms)
	after.user.used = s.user.used.Plus(a.total())
	for i := range after.path {
		after.path[i].used = after.path[i].used.Plus(a.total())
	}
	for left := a.count; left > 0; {
		emptiest := -1
		for i, room := range after.rooms {
			if room.Nodes > 0 && s.calc.Fits(a.size, room.Free) && (emptiest < 0 || room.Free[resource.Memory] > after.rooms[emptiest].Free[resource.Memory]) {
				emptiest = i
			}
		}
		if emptiest < 0 {
			break
		}
		room := &after.rooms[emptiest]
		taken := Room{room.Free.Minus(a.size), min(room.Nodes, left)}
		left -= taken.Nodes
		if taken.Nodes == room.Nodes {
			*room = taken
		} else {
			room.Nodes -= taken.Nodes
			after.rooms = append(after.rooms, taken)
		}
	}
	return &after
}

func (s *site) own() *level { return &s.path[len(s.path)-1] }

// refusals explains each of the rules that does not allow an ask.
func (s *site) refusals(rules []rule, a ask) (reasons []Reason) {
	for _, r := range rules {
		if !r.allows(s, a) {
			reasons = append(reasons, s.locate(r.explain(s, a)))
		}
	}
	return reasons
}

func (s *site) locate(r Reason) Reason {
	r.Queue, r.Partition, r.User = s.leaf.Path, s.label, s.user.name
	return r
}

// spell writes an amount with the resources that count.
func (s *site) spell(v resource.Vector) string {
	if s.Tree.Dominant {
		return s.Names.Spell(v)
	}
	return fmt.Sprintf("%d MiB", v[resource.Memory])
}

// spellAsk writes, for example, "3 more containers of 2048 MiB".
func (s *site) spellAsk(a ask, noun string) string {
	return words.Count(a.count, "more "+noun) + " of " + s.spell(a.size)
}

// where names the leaf, and its partition unless that is the default one.
func (s *site) where(q *queue.Queue) string {
	if s.label == "" {
		return q.Path
	}
	return q.Path + " on " + problem.Partition(s.label)
}

func (s *site) who() string {
	if s.user.name == "" {
		return "one user"
	}
	return "user " + s.user.name
}

// setting returns a setting of a queue that holds on all partitions, under its name in either scheduler.
func (s *site) setting(q *queue.Queue, capacityName, fairName, value string) Setting {
	if s.Tree.Fair {
		return Setting{fairFile, q.Path + "." + fairName, value}
	}
	return Setting{capacityFile, q.Key("", capacityName), value}
}
