package controller

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	variable = regexp.MustCompile(`\$?\$\{([^{}]+)\}`)
	// blank is what a person or a template fills in, such as <your-repository> or {{ repository }}.
	blank = regexp.MustCompile(`<([A-Za-z][^<>]*)>|\{\{\s*(.*?)\s*\}\}`)
	// addressKeys are the fields that say where an owner reads or writes. A blank is never a valid value of one.
	addressKeys = []string{"url", "repoURL", "path", "targetRevision", "revision", "branch", "tag", "chart", "server", "project", "namespace"}
)

// AsInstalled returns a manifest as it arrives when something outside git applies it: a person, Terraform or a script
// with envsubst. That may fill in variables and blanks, so those are unknown. A command or a script is left as it is.
func AsInstalled(m *repograph.Manifest) *repograph.Manifest {
	if manifest.GroupKind(m) == repograph.CRD {
		return m // what looks like a variable in a schema is a pattern or an example
	}
	if !bytes.Contains(m.JSON, []byte("${")) && !bytes.Contains(m.JSON, []byte("{{")) && !bytes.Contains(m.JSON, []byte(`\u003c`)) {
		return m
	}
	type installed struct{ changed *repograph.Manifest }
	result := manifest.Derived(m, func() *installed {
		if filled := withUnknownBlanks(m); filled != m {
			return &installed{filled}
		}
		return &installed{}
	})
	return cmp.Or(result.changed, m)
}

func withUnknownBlanks(m *repograph.Manifest) *repograph.Manifest {
	isSet := manifest.GroupKind(m) == repograph.ApplicationSet
	return manifest.ReplaceTexts(m, func(key, text string) string {
		if !strings.ContainsAny(text, "{<") {
			return text
		}
		filled := variable.ReplaceAllStringFunc(text, fillVariable)
		if slices.Contains(addressKeys, key) {
			filled = blank.ReplaceAllStringFunc(filled, func(found string) string {
				if isSet && found[0] == '{' {
					return found // a parameter of the set
				}
				return unknown.New(strings.Join(blank.FindStringSubmatch(found)[1:], ""))
			})
		}
		if strings.ContainsAny(filled, " \n") {
			return text
		}
		return filled
	})
}

func fillVariable(use string) string {
	name := variable.FindStringSubmatch(use)[1]
	if strings.HasPrefix(use, "$$") || strings.HasPrefix(name, "ARGOCD_") {
		return use // it is meant for a controller
	}
	return unknown.New(name)
}

// AllAsInstalled is AsInstalled for the output of a root whose real settings are not in git. It does not change the list.
func AllAsInstalled(manifests []*repograph.Manifest) []*repograph.Manifest {
	installed := make([]*repograph.Manifest, len(manifests))
	for i, m := range manifests {
		installed[i] = AsInstalled(m)
	}
	return installed
}
