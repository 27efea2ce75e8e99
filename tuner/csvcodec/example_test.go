package csvcodec_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/tuner/csvcodec"
)

func ExampleRead() {
	type job struct {
		Cluster string `csv:"cluster_name,required"`
		Runs    string `csv:"runs"`
	}
	file := strings.NewReader("Runs;Cluster Name\r\n12,0;etl\r\n1,5;reports\r\n")
	_, err := csvcodec.Read(context.Background(), file, csvcodec.Options{Name: "jobs.csv"}, func(row *csvcodec.Row, cells *job) {
		cluster := row.Name(&cells.Cluster)
		if runs, _ := row.Int(&cells.Runs, 0, 1000); row.OK() {
			fmt.Println(cluster, runs)
		}
	})
	fmt.Println(err)
	// Output:
	// etl 12
	// jobs.csv:3: column runs: "1,5" is not a whole number
}

func ExampleWrite() {
	type summary struct {
		Cluster string `csv:"cluster_name"`
		Change  string `csv:"change"`
		Signals string `csv:"signals,quoted"`
	}
	rows := []summary{{`"etl"`, "-1.5", ""}, {"=1+1", "2", "exit 247"}}
	if err := csvcodec.Write(os.Stdout, slices.Values(rows), csvcodec.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cluster_name,change,signals
	// """etl""",-1.5,""
	// '=1+1,2,"exit 247"
}
