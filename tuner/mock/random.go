package mock

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/sparktune/sparktune/internal/exact"
)

const (
	day                = 24 * time.Hour
	executorsPerWorker = 4 // 8 cores each, on 32 vCPUs
	largestPeak        = 400
)

func randomClusters(o Options) []cluster {
	clusters := make([]cluster, o.Clusters)
	for i := range clusters {
		clusters[i] = randomCluster(o, i+1)
	}
	return clusters
}

func randomCluster(o Options, number int) cluster {
	random := dice(o.Seed, "cluster", number)
	team := pick(random, "orders", "billing", "clicks", "fraud", "stock", "search", "claims", "ledger", "sensors", "loyalty")
	period := day / time.Duration(o.Incarnations)
	c := cluster{
		name:         fmt.Sprintf("%s-%s-%s-%d", pick(random, "cluster-wf", "cluster-wf", "dp"), team, pick(random, "daily", "export", "scoring", "backfill"), number),
		created:      percent(period, random.IntN(60)).Truncate(5 * time.Minute),
		life:         percent(period, between(random, 8, 30)),
		incarnations: o.Incarnations,
		master:       pick(random, "n2-standard-8", "n2-standard-16", "n2-standard-32"),
		worker:       pick(random, "n2-standard-32", "n2-highmem-32", "n1-standard-32", "n2d-standard-32"),
		executorHeap: pick(random, "8g", "12g", "16g"),
		concurrency:  min(pick(random, 1, 1, 2, 2, 3, 4), o.Recipes),
	}
	scale, largest := pick(random, 3, 3, 4, 4, 6, 6, 8, 12, 16, 40), 0
	for i := range o.Recipes {
		r := randomRecipe(random, team, i+1, scale, c)
		largest = max(largest, r.peak)
		c.recipes = append(c.recipes, r)
	}
	// People size by guesswork, and mostly guess high.
	needed := max(exact.CeilDiv(largest*c.concurrency, executorsPerWorker), 2)
	c.workers, c.mostWorkers = needed+random.IntN(3), needed*2+3
	if random.IntN(5) == 0 {
		c.mostWorkers, c.mostSecondary = 0, needed+2
	}
	for week := 1; week <= o.Week; week++ {
		random := dice(o.Seed, c.name, week)
		for i := range c.recipes {
			c.recipes[i] = drifted(random, c.recipes[i], func() recipe { return randomRecipe(random, team, week*o.Recipes+i+1, scale, c) })
		}
	}
	random = dice(o.Seed, c.name+" troubles", o.Week)
	for i := range c.recipes {
		c.recipes[i].trouble = randomTrouble(random, o.Scenario)
	}
	return c
}

func randomRecipe(random *rand.Rand, team string, number, scale int, c cluster) recipe {
	r := recipe{
		name: team + "_" + pick(random, "customer", "invoice", "device", "vendor", "basket", "refund") + "_" +
			pick(random, "join", "merge", "enrich", "dedupe", "score", "compact") + "_" + strconv.Itoa(number) + ".json",
		peak:     between(random, 1, scale),
		duration: percent(c.life, between(random, 2, 12)),
		runs:     c.incarnations * between(random, 1, 6),
	}
	if random.IntN(4) == 0 {
		r.capped = random.IntN(r.runs + 1)
	}
	return r
}

// drifted returns the recipe a week later. Most stay within a few percent.
func drifted(random *rand.Rand, r recipe, replacement func() recipe) recipe {
	switch roll := random.IntN(100); {
	case roll < 2:
		return replacement()
	case roll < 8:
		r.duration, r.peak = percent(r.duration, between(random, 125, 180)), min(r.peak+exact.CeilDiv(r.peak, 4), largestPeak)
	case roll < 14:
		r.duration, r.peak = percent(r.duration, between(random, 55, 80)), max(r.peak*3/4, 1)
	default:
		r.duration = percent(r.duration, between(random, 97, 103))
	}
	r.duration = min(max(r.duration, 10*time.Second), 12*time.Hour)
	return r
}

func randomTrouble(random *rand.Rand, s Scenario) trouble {
	if s == Calm || s == Mixed && random.IntN(25) > 0 || s == Failing && random.IntN(3) > 0 {
		return healthy
	}
	return pick(random, executorOOM, executorOOM, driverOOM, driverKilled, failed)
}
