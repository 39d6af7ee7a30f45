package jsonnet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

func TestRender(t *testing.T) {
	const object = "local object(name) = {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}};\n"
	options := Options{Libs: []string{"lib"}, ExtVars: []Variable{{Name: "stage", Value: "prod"}}, TLAs: []Variable{{Name: "count", Value: "1+1", Code: true}}}
	for code, want := range map[string]string{
		"object(std.extVar('stage'))":                                     "prod",
		"function(count) [object('n' + i) for i in std.range(1, count)]":  "n1 n2",
		"object((import 'names.libsonnet').web + importstr 'suffix.txt')": "web-a",
		"local unused = import 'gone.libsonnet'; object('lazy')":          "lazy",
		"\nobject((import 'names.libsonnet').fails)":                      "lib/names.libsonnet:2: names.libsonnet: it must be set",
		"\nobject(import '../../outside.libsonnet')":                      "web/main.jsonnet:3: main.jsonnet: the import ../../outside.libsonnet is not in",
		"object(importstr '/etc/hostname')":                               "web/main.jsonnet:2: main.jsonnet: the import /etc/hostname is not in",
		"\n\nobject(]":                                                    "web/main.jsonnet:4: main.jsonnet: Unexpected",
		"[[object('nested')]]":                                            "web/main.jsonnet:1: web/main.jsonnet must give an object",
		"local f(n) = f(n + 1) tailstrict; f(0)":                          "gap: web/main.jsonnet nests",
		"std.range(1, 1e12)":                                              "gap: web/main.jsonnet makes a list",
	} {
		files := tree.FromMap(map[string]string{
			"web/main.jsonnet": object + code, "web/suffix.txt": "-a", "lib/names.libsonnet": "{web: 'web',\nfails: error 'it must be set'}",
		})
		build := Render(tree.NewView(files, nil), "web", "web/main.jsonnet", options)
		var got []string
		for _, m := range build.Manifests {
			got = append(got, m.Name)
		}
		if f := build.Failure; f != nil {
			got = append(got, fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message))
		}
		for _, gap := range build.Gaps {
			got = append(got, "gap: "+gap.Reason)
		}
		if text := strings.Join(got, " "); !strings.HasPrefix(text, want) {
			t.Errorf("%s\n got %s\nwant %s", code, text, want)
		}
	}
}
