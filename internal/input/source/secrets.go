package source

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/secret"
)

// writtenSecrets is the part of a file's content that goes into Secrets.
type writtenSecrets struct{ Secrets []secret.Written }

func secretsOf(_ string, c *Content) writtenSecrets { return writtenSecrets{c.Secrets} }

// Secrets returns all that the files of the revision put into Secrets, whether or not anything applies them.
func (x *Index) Secrets() []secret.Written {
	var all []secret.Written
	for name, facts := range Survey(x, secretsOf) {
		if len(facts.Secrets) > 0 && x.Overlays().secretInputs[name] == notSecret {
			all = append(all, x.SecretsOf(name)...)
		}
	}
	for name := range x.Overlays().secretInputs {
		all = append(all, x.SecretsOf(name)...)
	}
	return all
}

// SecretsOf returns what one file puts into Secrets.
func (x *Index) SecretsOf(name string) []secret.Written {
	var found []secret.Written
	switch x.Overlays().secretInputs[name] {
	case notSecret:
		found = slices.Clone(FactsOf(x, name, secretsOf).Secrets)
	case secretPatch:
		found = []secret.Written{{Values: valuesOf(SecretsIn(string(x.Content(name).Text), true))}}
	case secretVariables:
		found = []secret.Written{{Values: variablesIn(string(x.Content(name).Text))}}
	case secretFile:
		whole := secret.Value{Keys: []string{path.Base(name)}, Text: string(x.Content(name).Text), Line: 1, Column: 1}
		found = []secret.Written{{Values: []secret.Value{whole}}}
	}
	for i := range found {
		found[i].Path = name
	}
	return found
}

// secretInput says how a kustomization file puts another file into a Secret.
type secretInput int

const (
	notSecret secretInput = iota
	secretPatch
	secretVariables
	secretFile
)

func valuesOf(secrets []secret.Written) (values []secret.Value) {
	for _, s := range secrets {
		values = append(values, s.Values...)
	}
	return values
}

func variablesIn(text string) (values []secret.Value) {
	for i, line := range strings.Split(text, "\n") {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && !strings.HasPrefix(key, "#") {
			values = append(values, secret.Value{Keys: []string{key}, Text: value, Line: i + 1, Column: len(key) + 2, LastLine: i + 1})
		}
	}
	return values
}
