package report

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/tuner"
)

func pagePeak(points []pagePoint) float64 {
	return slices.MaxFunc(points, func(a, b pagePoint) int { return cmp.Compare(a[1], b[1]) })[1]
}

func TestPageWords(t *testing.T) {
	p := page{Result: &tuner.Result{Terms: catalog.Terms{Currency: sparktune.EUR}}}
	money := func(text string) string {
		amount, _ := sparktune.ParseMoney(text)
		return p.money(amount)
	}
	n2 := catalog.Machine{Name: "n2-standard-8"}
	spot := cost.Shape{Workers: cost.Group{Machine: n2, Count: 2}, Secondary: cost.Group{Purchase: catalog.Spot}}
	scaled := []tuner.Period{{Incarnation: cost.Incarnation{Steps: []cost.Step{{Size: cost.Size{Primary: 3}}, {Size: cost.Size{Primary: 3, Secondary: 9}}}}}}
	list, _ := pageGcloudList([]string{"a=1,2", "b=#"})
	for _, pair := range [][2]string{
		{money("1.005"), "€1.01"}, // a float would give 1.00
		{money("-1234567.891"), "−€1,234,567.89"},
		{money("-0.004"), "€0.00"},
		{money("999.995"), "€1,000.00"},
		{pageFloat(-123.456), "−123.46"},
		{pageFloat(-0.001), "0"},
		{pagePercent(1, 1000), "<1%"},
		{pagePercent(1, 0), ""},
		{pageDuration(59_600), "1 min"},
		{pageDuration(610_000), "10 min 10 s"},
		{pageDuration(7_190_000), "2 h"},
		{pageHeading("executor-oom"), "Executor out of memory"},
		{pageWorkers(cost.Shape{}, nil), "no workers"},
		{pageWorkers(spot, nil), "2 × n2-standard-8"},
		{pageWorkers(spot, scaled), "3 × n2-standard-8 + 0–9 spot"},
		{pageFlag("properties", list), "--properties='^~^a=1,2~b=#'"},
		{pagePropertiesFile([]string{"a=1\nb=2", `c=\`}), `a=1\nb=2` + "\n" + `c=\\`},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}

func TestPageThinningHidesNoPeak(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		points, at := make([]pagePoint, stepsDrawn+1+random.IntN(3000)), 1.7e12
		for i := range points {
			at += float64(1 + random.IntN(1+random.IntN(100_000)))
			points[i] = pagePoint{at, float64(random.IntN(1000))}
		}
		thinned, caption := pageThin(points)
		if len(thinned) != stepsDrawn+1 || caption == "" || thinned[stepsDrawn] != points[len(points)-1] || pagePeak(thinned) != pagePeak(points) {
			t.Fatalf("%d points became %d, with the caption %q", len(points), len(thinned), caption)
		}
		for _, point := range points {
			slot, onEdge := slices.BinarySearchFunc(thinned, point[0], func(p pagePoint, at float64) int { return cmp.Compare(p[0], at) })
			if !onEdge && thinned[slot-1][1] < point[1] {
				t.Fatalf("%v is drawn as %v", point, thinned[slot-1])
			}
		}
	}
}
