// Command generate prints controllers.json: the fields and rules of the kinds that some CRDs define, with no descriptions,
// and each repeated part once. Give it the CRD files of the newest Flux, Flux Operator and Argo CD:
//
//	go run ./internal/schema/generate CRD.yaml... > internal/schema/controllers.json
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type versions struct {
	Versions []struct {
		Name   string `json:"name"`
		Served bool   `json:"served"`
		Schema struct {
			Root manifest.Fields `json:"openAPIV3Schema"`
		} `json:"schema"`
	} `json:"versions"`
}

type table map[string]string

func main() {
	kinds, definitions := table{}, table{}
	for _, name := range os.Args[1:] {
		data, err := os.ReadFile(name) //nolint:gosec // the maintainer names the files
		if err != nil {
			log.Fatal(err)
		}
		manifests, syntaxErr := manifest.Parse(data)
		if syntaxErr != nil {
			log.Fatal(syntaxErr) //nolint:gosec // the maintainer reads this
		}
		for _, m := range manifests {
			if manifest.GroupKind(m) == repograph.CRD {
				addKind(m, kinds, definitions)
			}
		}
	}
	fmt.Printf("{\"kinds\": {\n%s\n}, \"definitions\": {\n%s\n}}\n", kinds, definitions)
}

func addKind(crd *repograph.Manifest, kinds, definitions table) {
	kind := manifest.DefinitionOf(crd).Kind
	for _, version := range manifest.Spec[versions](crd).Versions {
		key := kind.Group + "/" + version.Name + " " + kind.Kind
		if isCurrent := !strings.Contains(version.Name, "beta2"); version.Served && isCurrent && kinds[key] == "" {
			kinds[key] = schema.Shrink(version.Schema.Root, definitions)
		}
	}
}

// String returns one line for each entry.
func (t table) String() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		lines = append(lines, fmt.Sprintf("%q: %s", name, t[name]))
	}
	return strings.Join(lines, ",\n")
}
