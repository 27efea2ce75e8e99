// Command deploy prints a Terraform file as JSON, as HashiCorp's HCL library reads it.
// A block is keyed by its type and labels, and an expression that refers to something else is kept as its source.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("want one .tf file")
	}
	source, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	file, diagnostics := hclsyntax.ParseConfig(source, os.Args[1], hcl.InitialPos)
	if diagnostics.HasErrors() {
		log.Fatal(diagnostics)
	}
	if err := json.NewEncoder(os.Stdout).Encode(object(file.Body.(*hclsyntax.Body), source)); err != nil {
		log.Fatal(err)
	}
}

func object(body *hclsyntax.Body, source []byte) map[string]any {
	members := map[string]any{}
	for name, attribute := range body.Attributes {
		if len(attribute.Expr.Variables()) > 0 {
			members[name] = string(attribute.Expr.Range().SliceBytes(source))
			continue
		}
		value, diagnostics := attribute.Expr.Value(nil)
		if diagnostics.HasErrors() {
			log.Fatal(diagnostics)
		}
		members[name] = ctyjson.SimpleJSONValue{Value: value}
	}
	for _, block := range body.Blocks {
		members[strings.Join(append([]string{block.Type}, block.Labels...), ".")] = object(block.Body, source)
	}
	return members
}
