// Command generate prints controllers.json: the fields and rules of the kinds that some CRDs define, with no descriptions,
// and each repeated part once. Give it the CRD files of the newest Flux, Flux Operator and Argo CD:
//
//	go run ./internal/schema/generate CRD.yaml... > internal/schema/controllers.json
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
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
			delete(manifest.Child(version.Schema.Root, "properties"), "status")
			kinds[key] = encode(shrink(version.Schema.Root, definitions))
		}
	}
}

// shrink drops the prose, and replaces each schema that has properties by a reference.
func shrink(schema manifest.Fields, definitions table) manifest.Fields {
	for _, keyword := range []string{"description", "x-kubernetes-map-type"} {
		delete(schema, keyword)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if child, ok := schema[keyword].(manifest.Fields); ok {
			schema[keyword] = shrink(child, definitions)
		}
	}
	properties, ok := schema["properties"].(manifest.Fields)
	if !ok {
		return schema
	}
	for name, child := range properties {
		properties[name] = shrink(child.(manifest.Fields), definitions)
	}
	text := encode(schema)
	name := tree.Digest([]byte(text))[:8]
	definitions[name] = text
	return manifest.Fields{"$ref": name}
}

func encode(schema manifest.Fields) string {
	data, _ := json.Marshal(schema) // it came from JSON
	return string(data)
}

// String returns one line for each entry.
func (t table) String() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		lines = append(lines, fmt.Sprintf("%q: %s", name, t[name]))
	}
	return strings.Join(lines, ",\n")
}
