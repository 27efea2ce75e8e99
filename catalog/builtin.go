package catalog

import (
	"embed"
	"encoding/csv"
	"math"
	"slices"
	"strconv"

	"github.com/sparktune/sparktune"
)

// The tables are in USD; data/README.md has their sources.
//
//go:embed data/*.csv
var tables embed.FS

const listPriceDate = "2026-07-30"

// Regions returns the regions that have list prices, sorted.
func Regions() []string {
	var regions []string
	for _, row := range table("rates") {
		regions = append(regions, row[0])
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// offersEverySize reports whether the region was seen to offer every type of its families.
func offersEverySize(region string) bool {
	return slices.Contains([]string{
		"europe-west1", "europe-west3", "europe-west4", "us-central1", "us-east1", "us-east4", "us-west1", "asia-southeast1",
	}, region)
}

func builtinMachines() []Machine {
	var machines []Machine
	for _, row := range table("machines") {
		gb := must(strconv.ParseFloat(row[3], 64))
		machines = append(machines, Machine{
			Name: row[0], Family: Family(row[1]), VCPUs: must(strconv.Atoi(row[2])),
			Memory: sparktune.MiB(math.Round(gb * float64(sparktune.GiB))),
		})
	}
	return machines
}

func builtinRates(region string) []Rate {
	var rates []Rate
	for _, row := range table("rates") {
		if row[0] == region {
			rates = append(rates, Rate{
				Family: Family(row[1]), Currency: sparktune.Currency(row[2]),
				VCPU: money(row[3]), GB: money(row[4]), SpotVCPU: new(money(row[5])), SpotGB: new(money(row[6])),
			})
		}
	}
	return rates
}

func builtinDiskRates(region string) map[DiskType]sparktune.Money {
	rates := map[DiskType]sparktune.Money{}
	for _, row := range table("disk-rates") {
		if row[0] == region {
			rates[DiskType(row[1])] = money(row[3])
		}
	}
	return rates
}

// table returns the rows of an embedded file, without its header.
func table(name string) [][]string {
	file := must(tables.Open("data/" + name + ".csv"))
	defer file.Close()
	return must(csv.NewReader(file).ReadAll())[1:]
}

func money(text string) sparktune.Money { return must(sparktune.ParseMoney(text)) }

// must is for the embedded tables, whose every row a test loads.
func must[T any](value T, err error) T {
	if err != nil {
		panic("catalog: damaged built-in table: " + err.Error())
	}
	return value
}
