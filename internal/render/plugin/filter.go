package plugin

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	shellVariable = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}|\$[A-Za-z_]\w*`)
	vaultPath     = regexp.MustCompile(`<(path:[^<>]+)>`)
	vaultKey      = regexp.MustCompile(`<([A-Za-z][^<>]*)>`)
	taggedKey     = regexp.MustCompile(`<([a-z]+:[^<>]+)>`)
	valsReference = regexp.MustCompile(`((?:secret)?ref\+\w+://[^\s+]+)\+?`)
)

// Filter returns a manifest as the recipe's filters leave it. What they take from outside git becomes a ${placeholder}.
func (r Recipe) Filter(m *repograph.Manifest, variables map[string]string) *repograph.Manifest {
	uses := func(filter string) bool { return slices.Contains(r.Filters, filter) }
	// JSON writes < as an escape.
	if len(r.Filters) == 0 || !m.Encrypted && !bytes.ContainsAny(m.JSON, "$+") && !bytes.Contains(m.JSON, []byte(`\u003c`)) {
		return m
	}
	fill := func(text string) string {
		if slices.ContainsFunc(r.Filters, func(filter string) bool { return strings.Contains(filter, "envsubst") }) {
			text = shellVariable.ReplaceAllStringFunc(text, func(use string) string {
				name := strings.Trim(use, "${}")
				if value, isSet := variables[name]; isSet {
					return value
				}
				return "${" + name + "}"
			})
		}
		if uses("argocd-vault-plugin") {
			if text = vaultPath.ReplaceAllString(text, "$${$1}"); m.Annotations["avp.kubernetes.io/path"] != "" {
				text = vaultKey.ReplaceAllString(text, "$${$1}")
			}
		}
		if slices.ContainsFunc(r.Filters, isReplacer) {
			text = taggedKey.ReplaceAllString(text, "$${$1}")
		}
		if uses("vals") {
			text = valsReference.ReplaceAllString(text, "$${$1}")
		}
		return text
	}
	return manifest.Edit(m, func(fields manifest.Fields) {
		if uses("sops") {
			sops.Placeholders(fields, true)
		}
		replaceTexts(fields, fill)
	})
}

func replaceTexts(value any, replace func(string) string) any {
	switch value := value.(type) {
	case manifest.Fields:
		for key, item := range value {
			value[key] = replaceTexts(item, replace)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceTexts(item, replace)
		}
	case string:
		return replace(value)
	}
	return value
}
