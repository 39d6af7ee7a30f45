package plugin

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	shellVariable = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}|\$[A-Za-z_]\w*`)
	vaultPath     = regexp.MustCompile(`<(path:[^<>]+)>`)
	vaultKey      = regexp.MustCompile(`<([A-Za-z][^<>]*)>`)
	taggedKey     = regexp.MustCompile(`<([a-z]+:[^<>]+)>`)
	valsReference = regexp.MustCompile(`((?:secret)?ref\+\w+://[^\s+]+)\+?`)
)

// Filter returns a manifest as the recipe's filters leave it. What they take from outside git becomes unknown.
func (r Recipe) Filter(m *repograph.Manifest, variables map[string]string) *repograph.Manifest {
	if len(r.Filters) == 0 {
		return m
	}
	if m.Encrypted && slices.Contains(r.Filters, "sops") {
		m = manifest.Edit(m, func(fields manifest.Fields) { delete(fields, "sops") }) // its values are unknown already
	}
	return manifest.ReplaceTexts(m, func(_, text string) string {
		for _, filter := range r.Filters {
			switch {
			case strings.Contains(filter, "envsubst"):
				text = substitute(text, variables)
			case filter == vaultPlugin:
				text = fillFromOutside(text, vaultPath)
				if m.Annotations[vaultAnnotation] != "" {
					text = fillFromOutside(text, vaultKey)
				}
			case isReplacer(filter):
				text = fillFromOutside(text, taggedKey)
			case filter == "vals":
				text = fillFromOutside(text, valsReference)
			}
		}
		return text
	})
}

func substitute(text string, variables map[string]string) string {
	return shellVariable.ReplaceAllStringFunc(text, func(use string) string {
		name := strings.Trim(use, "${}")
		if value, isSet := variables[name]; isSet {
			return value
		}
		return unknown.New(name)
	})
}

// fillFromOutside puts an unknown value in the place of each reference, whose first group is its name.
func fillFromOutside(text string, reference *regexp.Regexp) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		return unknown.New(reference.FindStringSubmatch(found)[1])
	})
}

const (
	vaultPlugin     = "argocd-vault-plugin"
	vaultAnnotation = "avp.kubernetes.io/path"
)

// ForVault returns the recipe of argocd-vault-plugin, if a manifest is written for it. Its sidecar finds such
// sources by itself, so their Applications need not name it.
func ForVault(m *repograph.Manifest) (Recipe, bool) {
	const inlinePath = `\u003cpath:` // <path: in JSON
	return Recipe{Filters: []string{vaultPlugin}}, m.Annotations[vaultAnnotation] != "" || bytes.Contains(m.JSON, []byte(inlinePath))
}
