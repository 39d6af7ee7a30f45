// Package plugin reads Argo CD's config management plugins. It never runs one: it parses the command,
// and tells what that comes down to.
package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// Definition is one plugin, with its commands as shell scripts.
type Definition struct {
	Name, Version string
	// File is where it is written. It is empty for a well-known plugin.
	File           string
	Init, Generate string
	// Discover is a glob that makes it take a directory, and DiscoverScript a command that does.
	Discover, DiscoverScript string
}

type command struct {
	Command []string `json:"command"`
	Args    []string `json:"args"`
}

type spec struct {
	Name     string  `json:"name"`
	Version  string  `json:"version"`
	Init     command `json:"init"`
	Generate command `json:"generate"`
	Discover struct {
		FileName string `json:"fileName"`
		Find     struct {
			command
			Glob string `json:"glob"`
		} `json:"find"`
	} `json:"discover"`
}

// script writes a command as a shell would take it.
func (c command) script() string {
	words := slices.Concat(c.Command, c.Args)
	if len(words) >= 3 && strings.HasSuffix(words[0], "sh") && strings.HasSuffix(words[len(words)-2], "c") && strings.HasPrefix(words[len(words)-2], "-") {
		return words[len(words)-1]
	}
	for i, word := range words {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // only a NUL can't be quoted
	}
	return strings.Join(words, " ")
}

func mayDefine(text []byte) bool {
	return bytes.Contains(text, []byte("generate:")) && bytes.Contains(text, []byte("command")) && bytes.Contains(bytes.ToLower(text), []byte("plugin"))
}

// Definitions finds the plugins in a file: a ConfigManagementPlugin, argocd-cm's list, or the values of Argo CD's
// chart or operator, each at any depth and inside strings.
func Definitions(file string, text []byte) []Definition {
	if !mayDefine(text) {
		return nil
	}
	search := definitionSearch{file: file}
	nodes, _ := manifest.Nodes(text) // what is no YAML defines nothing
	forEachDocument(nodes, func(document any) { search.visit("", document) })
	return search.found
}

// definitionSearch collects the plugins of one file.
type definitionSearch struct {
	file  string
	found []Definition
}

func (d *definitionSearch) add(name string, value any) {
	var s spec
	data, _ := json.Marshal(value) // it came from YAML
	if json.Unmarshal(data, &s) != nil || len(s.Generate.Command) == 0 {
		return
	}
	d.found = append(d.found, Definition{
		Name: cmp.Or(name, s.Name), Version: s.Version, File: d.file, Init: s.Init.script(), Generate: s.Generate.script(),
		Discover: cmp.Or(s.Discover.FileName, s.Discover.Find.Glob), DiscoverScript: s.Discover.Find.script(),
	})
}

func (d *definitionSearch) visit(key string, value any) {
	switch value := value.(type) {
	case string:
		d.visitText(key, value)
	case []any:
		for _, item := range value {
			if key == "configManagementPlugins" {
				d.add("", item)
			} else {
				d.visit("", item)
			}
		}
	case manifest.Fields:
		if value["kind"] == "ConfigManagementPlugin" {
			name, _ := manifest.Child(value, "metadata")["name"].(string)
			d.add(name, value["spec"])
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if key == "plugins" {
				d.add(name, value[name])
			}
			d.visit(name, value[name])
		}
	}
}

// visitText looks into a string that holds YAML, as a ConfigMap's values do.
func (d *definitionSearch) visitText(key, text string) {
	if !mayDefine([]byte(key + text)) {
		return
	}
	nodes, _ := manifest.Nodes([]byte(text)) // what is no YAML defines nothing
	forEachDocument(nodes, func(document any) {
		if _, isText := document.(string); !isText {
			d.visit(key, document)
		}
	})
}

func forEachDocument(nodes []*yaml.Node, visit func(any)) {
	for _, node := range nodes {
		if document, err := manifest.Value(node); err == nil {
			visit(document)
		}
	}
}

// IsNamed reports whether an Application that asks for a name means this plugin.
func (d Definition) IsNamed(name string) bool { return name == d.Name || name == d.Name+"-"+d.Version }
