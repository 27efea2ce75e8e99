package mock

import "time"

// sampleClusters returns the fleet under examples/sample. Its story has two acts: week 0, and any later week.
func sampleClusters(week int) []cluster {
	const minute, hour = time.Minute, time.Hour
	later := week > 0
	return []cluster{
		{ // Far larger than its jobs need.
			name: "cluster-wf-orders-nightly", created: 1*hour + 30*minute, life: 4 * hour, incarnations: 1,
			master: "n2-standard-16", worker: "n2-highmem-32", workers: 10, executorHeap: "16g", concurrency: 2,
			recipes: []recipe{
				{name: "orders_ingest.json", peak: 6, duration: 11 * minute, runs: 8},
				{name: "orders_enrich.json", peak: 8, duration: 19 * minute, runs: 6},
				{name: "orders_rollup.json", peak: 3, duration: 6 * minute, runs: 12},
			},
		},
		{ // Autoscales, and is created four times a day. One recipe later slows down and grows.
			name: "cluster-wf-clicks-sessions", created: 15 * minute, life: 90 * minute, incarnations: 4,
			master: "n2-standard-8", worker: "n2-standard-32", workers: 6, mostWorkers: 14, executorHeap: "12g", concurrency: 2,
			recipes: []recipe{
				{name: "clicks_parse.json", peak: 7, duration: 9 * minute, runs: 16},
				{name: "clicks_sessionize.json", peak: either(later, 14, 10), duration: either(later, 31*minute, 18*minute), runs: 12, capped: either(later, 7, 1)},
				{name: "clicks_bots.json", peak: 2, duration: 4 * minute, runs: 16},
			},
		},
		{ // Its executors run out of heap, in both weeks.
			name: "cluster-wf-fraud-scoring", created: 5 * hour, life: 150 * minute, incarnations: 2,
			master: "n2-standard-16", worker: "n2-standard-32", workers: 7, executorHeap: "12g", concurrency: 2,
			recipes: []recipe{
				{name: "fraud_features.json", peak: 6, duration: 24 * minute, runs: 8, trouble: executorOOM},
				{name: "fraud_score.json", peak: 4, duration: 13 * minute, runs: 14},
			},
		},
		{ // A driver runs out of heap, in the first week only.
			name: "cluster-wf-billing-close", created: 3 * hour, life: 3 * hour, incarnations: 1,
			master: "n1-standard-8", worker: "n1-highmem-32", workers: 5, executorHeap: "16g", concurrency: 1,
			recipes: []recipe{
				{name: "billing_invoices.json", peak: 6, duration: 22 * minute, runs: 4},
				{name: "billing_statements.json", peak: 3, duration: 12 * minute, runs: 5, trouble: either(later, healthy, driverOOM)},
			},
		},
		{ // Too many drivers share a small master, and one is killed.
			name: "cluster-wf-stock-sync", created: 6*hour + 45*minute, life: 2 * hour, incarnations: 2,
			master: "n2-standard-4", worker: "n2-standard-32", workers: 7, executorHeap: "8g", concurrency: 6,
			recipes: []recipe{
				{name: "stock_levels.json", peak: 3, duration: 8 * minute, runs: 48, trouble: driverKilled},
				{name: "stock_transfers.json", peak: 2, duration: 5 * minute, runs: 40},
				{name: "stock_forecast.json", peak: 3, duration: 14 * minute, runs: 10, trouble: either(later, healthy, failed)},
			},
		},
		{ // Fixed primary workers, and spot workers that autoscale. Its large recipe later gets faster.
			name: "dp-search-index", created: 12 * hour, life: 5 * hour, incarnations: 1,
			master: "n2-standard-8", worker: "n2d-standard-32", workers: 6, mostSecondary: 16, executorHeap: "16g", concurrency: 1,
			recipes: []recipe{
				{name: "search_build_index.json", peak: either(later, 22, 28), duration: either(later, 38*minute, 55*minute), runs: 4},
				{name: "search_synonyms.json", peak: 5, duration: 9 * minute, runs: 5},
			},
		},
		{ // One recipe gives way to another.
			name: "dp-marketing-reports", created: 18 * hour, life: 2 * hour, incarnations: 1,
			master: "n2-standard-8", worker: "n2-standard-32", workers: 4, executorHeap: "8g", concurrency: 2,
			recipes: []recipe{
				{name: "campaign_summary.json", peak: 3, duration: 7 * minute, runs: 9},
				{name: either(later, "attribution_v2.json", "attribution.json"), peak: 2, duration: 10 * minute, runs: 6},
			},
		},
		{ // Left running all day without a job.
			name: "dp-analyst-sandbox", created: 10 * minute, life: 22 * hour, incarnations: 1,
			master: "n2-standard-4", worker: "n2-standard-8", workers: 2,
		},
	}
}

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}
