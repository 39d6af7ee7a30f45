// Package plugin reads Argo CD's config management plugins. It never runs one: it parses the command,
// and tells what that comes down to.
package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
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

// Discovers reports whether the plugin takes a directory that names no tool. A command that is more than find does not.
func (d Definition) Discovers(view *tree.View, dir string) bool {
	if d.Discover != "" {
		return hasMatch(view, dir, path.Clean(d.Discover))
	}
	for _, glob := range foundBy(d.DiscoverScript) {
		if hasMatch(view, dir, glob) {
			return true
		}
	}
	return false
}

// foundBy returns the globs of a script that is only calls of find . -name GLOB. Any output counts, as find never fails.
func foundBy(script string) (globs []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	isOnlyFind := true
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			words, _ := (&reader{}).words(call.Args)
			prefix := "**/"
			if i := slices.Index(words, "-maxdepth"); i > 0 && i+1 < len(words) && words[i+1] == "1" {
				prefix, words = "", slices.Delete(words, i, i+2)
			}
			if isOnlyFind = isOnlyFind && len(words) == 4 && slices.Equal(words[:3], []string{"find", ".", "-name"}); isOnlyFind {
				globs = append(globs, prefix+words[3])
			}
		}
	}
	if !isOnlyFind {
		return nil
	}
	return globs
}

func hasMatch(view *tree.View, dir, glob string) bool {
	first, rest, isDeep := strings.Cut(glob, "/")
	if first == "**" && isDeep && hasMatch(view, dir, rest) {
		return true
	}
	return slices.ContainsFunc(view.List(dir), func(name string) bool {
		below := path.Join(dir, name)
		switch {
		case !doublestar.MatchUnvalidated(first, name):
			return false
		case !isDeep:
			return true
		case first == "**":
			rest = glob
		}
		return view.IsDir(below) && !view.IsSymlink(below) && hasMatch(view, below, rest)
	})
}

const helmScript = `helm template "$ARGOCD_APP_NAME" -n "$ARGOCD_APP_NAMESPACE" --include-crds $ARGOCD_ENV_HELM_ARGS -f <(echo "$ARGOCD_ENV_HELM_VALUES") .`

// wellKnown has what the plugins do that are mostly installed from their own docs, and so are not in git.
var wellKnown = map[string]string{
	"argocd-vault-plugin":           "argocd-vault-plugin generate .",
	"argocd-vault-plugin-helm":      helmScript + " | argocd-vault-plugin generate -",
	"argocd-vault-plugin-kustomize": "kustomize build . | argocd-vault-plugin generate -",
	"kustomize-build-with-helm":     "kustomize build --enable-helm",
	"kustomized-helm":               `helm template --release-name release-name . > all.yaml && kustomize build`,
	"ksops":                         "kustomize build --enable-alpha-plugins --enable-exec",
}

// WellKnown returns the documented behaviour of a plugin, if its name is known.
func WellKnown(name string) (Definition, bool) {
	script, isKnown := wellKnown[name]
	return Definition{Name: name, Generate: script}, isKnown
}

// Like returns a plugin that only runs kustomize or helm, or prints the plain files.
func Like(name, tool string) Definition {
	return Definition{Name: name, Generate: map[string]string{"kustomize": "kustomize build", "helm": helmScript, "directory": "argocd-vault-plugin generate ."}[tool]}
}
