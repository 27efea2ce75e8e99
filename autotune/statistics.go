package autotune

import (
	"cmp"
	"math"
	"slices"
)

// A View is the statistics of one population of recipes, by population formulas.
// With fewer than two members it has no correlations or divergences.
type View struct {
	Members      []Member      `json:"members"` // by cluster and recipe
	Correlations []Correlation `json:"correlations"`
	Divergences  []Divergence  `json:"divergences"` // by descending absolute z

	_ [0]func()
}

// A Member is a recipe with its values in a view: its metrics, or their changes.
type Member struct {
	Cluster string `json:"cluster"`
	Recipe  string `json:"recipe"`
	New     bool   `json:"new,omitempty"`
	Values  Values `json:"values"`

	reference, current *Values
	_                  [0]func()
}

// A Correlation relates two metrics over a view's members.
type Correlation struct {
	A          Metric  `json:"a"`
	B          Metric  `json:"b"`
	Pearson    float64 `json:"pearson"` // 0 if either does not vary
	Covariance float64 `json:"covariance"`

	_ [0]func()
}

// A Divergence is a member that lies far from the mean of a metric.
type Divergence struct {
	Cluster   string  `json:"cluster"`
	Recipe    string  `json:"recipe"`
	Metric    Metric  `json:"metric"`
	Reference float64 `json:"reference"` // 0 in the snapshot view
	Current   float64 `json:"current"`
	Z         float64 `json:"z"`
	New       bool    `json:"new,omitempty"`

	_ [0]func()
}

// Pairs returns the metrics that each view correlates, in the order of its correlations.
func Pairs() [][2]Metric {
	return [][2]Metric{{P95Executors, P95Duration}, {AvgExecutors, AvgDuration}, {CapFraction, P95Duration}, {Runs, AvgDuration}}
}

// zSlack lets a z that is the threshold exactly reach it, whatever the order of summation.
// One outlier among five has a z of exactly 2.
const zSlack = 1e-9

// A spread is the mean and standard deviation of one metric.
type spread struct{ mean, sd float64 }

func spreadOf(members []Member, m Metric) spread {
	var s spread
	if !slices.ContainsFunc(members, func(each Member) bool { return each.Values[m] != members[0].Values[m] }) {
		return s // the float mean of equal values can differ from them
	}
	for i := range members {
		s.mean += members[i].Values[m]
	}
	s.mean /= float64(len(members))
	s.sd = math.Sqrt(covariance(members, m, m, s.mean, s.mean))
	if math.IsInf(s.sd, 0) || math.IsNaN(s.sd) {
		return spread{}
	}
	return s
}

// covariance converts each product, so that no processor fuses it with the addition.
func covariance(members []Member, a, b Metric, meanA, meanB float64) float64 {
	sum := 0.0
	for i := range members {
		sum += float64((members[i].Values[a] - meanA) * (members[i].Values[b] - meanB))
	}
	return sum / float64(len(members))
}

// z is 0 for a metric that does not vary.
func (s spread) z(value float64) float64 {
	if s.sd == 0 {
		return 0
	}
	return (value - s.mean) / s.sd
}

func newView(members []Member, threshold float64) View {
	v := View{Members: members}
	if len(members) < 2 {
		return v
	}
	var spreads [len(Values{})]spread
	for m := range Metric(len(spreads)) {
		if spreads[m] = spreadOf(members, m); spreads[m].sd == 0 {
			continue
		}
		for i := range members {
			member := &members[i]
			if z := spreads[m].z(member.Values[m]); math.Abs(z)+zSlack >= threshold {
				d := Divergence{Cluster: member.Cluster, Recipe: member.Recipe, Metric: m, Current: member.current[m], Z: z, New: member.New}
				if member.reference != nil {
					d.Reference = member.reference[m]
				}
				v.Divergences = append(v.Divergences, d)
			}
		}
	}
	slices.SortStableFunc(v.Divergences, func(a, b Divergence) int { return cmp.Compare(math.Abs(b.Z), math.Abs(a.Z)) })
	for _, pair := range Pairs() {
		c, a, b := Correlation{A: pair[0], B: pair[1]}, spreads[pair[0]], spreads[pair[1]]
		if a.sd*b.sd > 0 {
			c.Covariance = covariance(members, c.A, c.B, a.mean, b.mean)
			c.Pearson = max(-1, min(c.Covariance/(a.sd*b.sd), 1))
		}
		v.Correlations = append(v.Correlations, c)
	}
	return v
}
