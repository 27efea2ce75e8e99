# One file for every command, with each kind of value.
strategy: optimal
region: europe-west3
currency: EUR
eur-per-usd: 0.90
families: &families [n2, n2d, e2]
quota: {n2: 4000, INSTANCES: 900}
subnet: /20
speed:
  n2d: 1.1
buffer: 0.3
driver-heap: 4g
gc-floor: 45s
skip-bad-rows: true
event-logs: []
reference-tuning-date: 2026_03_02
project: my-project

auto:
  quiet-dates: 3
export:
  format: terraform
  max-idle: 30m
search:
  region:
  families: *families
  executor: [4c/12g]
queues whatif:
  executor: memory=4g,vcores=2
  executors: 8
