// Package plugin reads Argo CD's config management plugins. It never runs one: it parses the command,
// and tells what that comes down to.
package plugin

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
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

// definingKey is in every definition.
const definingKey = "generate"

// Definitions finds the plugins in a file: a ConfigManagementPlugin, argocd-cm's list, or the values of Argo CD's
// chart or operator, each at any depth and inside strings.
func Definitions(file string, content *source.Content) []Definition {
	search := definitionSearch{file: file}
	search.visitContent("", content)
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
		if strings.Contains(value, definingKey+":") { // it may hold YAML, as the values of a ConfigMap do
			d.visitContent(key, source.Parse([]byte(value)))
		}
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

func (d *definitionSearch) visitContent(key string, content *source.Content) {
	for document := range content.Mentioning(definingKey) {
		d.visit(key, document)
	}
}

// FullName returns the only name by which an Application can ask for the plugin.
func (d Definition) FullName() string {
	if d.Version != "" {
		return d.Name + "-" + d.Version
	}
	return d.Name
}

// Socket returns the name of the plugin's socket. Argo CD asks the plugins in the order of those names.
func (d Definition) Socket() string { return d.FullName() + ".sock" }
