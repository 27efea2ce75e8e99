// Command sql prints the snapshot that a folder of exports loads as, for check.py to compare.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/sparktune/sparktune/tuner/input"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: sql FOLDER")
	}
	snapshot, err := input.Load(context.Background(), os.DirFS(os.Args[1]), input.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(snapshot); err != nil {
		log.Fatal(err)
	}
}
