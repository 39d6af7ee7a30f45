package vet_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
)

// harmless holds edits of a manifest file that change nothing about what the controllers do to its objects.
// Each looks like something that is unknown, or like gitopsvet's own state.
var harmless = map[string]func(documents []manifest.Fields) []manifest.Fields{
	"a shell variable":     annotate("example.com/run", "cd ${HOME} && exec ${SHELL}"),
	"a template":           annotate("example.com/title", "{{ .name }} <name> ENC[x]"),
	"a mesh":               annotate("linkerd.io/inject", "enabled"),
	"our token":            annotate("example.com/note", unknown.New("HOME")),
	"a mark like our own":  annotate("gitopsvet.dev/assumed", "stand-in"),
	"a chart that is away": addRemoteChart,
}

func annotate(key, value string) func([]manifest.Fields) []manifest.Fields {
	return func(documents []manifest.Fields) []manifest.Fields {
		for _, document := range documents {
			manifest.Child(document, "metadata", "annotations")[key] = value
		}
		return documents
	}
}

// addRemoteChart puts a release that was never downloaded beside the first Flux Kustomization or Application.
func addRemoteChart(documents []manifest.Fields) []manifest.Fields {
	charts := map[any]string{
		"Kustomization": `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: away, namespace: away},
			spec: {interval: 1h, values: {run: "cd ${HOME}"}, chartRef: {kind: OCIRepository, name: away}}}`,
		"Application": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: away, namespace: argocd},
			spec: {project: default, source: {repoURL: "https://charts.example.com", chart: away, targetRevision: 1.0.0},
			destination: {server: "https://kubernetes.default.svc", namespace: away}}}`,
	}
	if written, fits := charts[documents[0]["kind"]]; fits {
		added, _ := manifest.Parse([]byte(strings.ReplaceAll(written, "\t", " ")))
		return append(documents, manifest.FieldsOf(added[0]))
	}
	return documents
}

// edited returns a revision in which one file has an edit, if that file holds plain objects.
func (f files) edited(name string, edit func([]manifest.Fields) []manifest.Fields) (_ files, isPlain bool) {
	text, exists := f[name]
	if !exists {
		return f, true
	}
	never := func(string) bool { return false }
	file := source.NewIndex(tree.FromMap(f), &memo.Cache{}, never, never).File(name)
	written, _ := manifest.Parse([]byte(text))
	if file.Role != source.Manifest || file.Err != nil || file.Repeated.Line > 0 || len(written) != len(file.Types) {
		return f, false
	}
	var documents []manifest.Fields
	for _, m := range written {
		documents = append(documents, manifest.FieldsOf(m))
	}
	var out strings.Builder
	for _, document := range edit(documents) {
		encoded, _ := yaml.Marshal(document)
		fmt.Fprintf(&out, "---\n%s", encoded)
	}
	return f.with(files{name: out.String()}), true
}

func rulesWithErrors(result *check.Result) []string {
	var names []string
	for _, f := range result.Findings {
		if f.Severity == lint.Error {
			names = append(names, f.Rule)
		}
	}
	return names
}

func TestNothingHarmlessHidesAnError(t *testing.T) {
	t.Parallel()
	random, kinds, tried := rand.New(rand.NewPCG(7, 8)), slices.Sorted(maps.Keys(harmless)), 0
	for _, c := range ruleCases(t, "*") {
		result, _, err := c.open(t, vet.Options{}).Check(t.Context())
		if err != nil || !hasError(result) {
			continue
		}
		var added []string
		for _, name := range c.base.with(c.head).names() {
			kind := kinds[random.IntN(len(kinds))]
			if kind == "a chart that is away" && slices.ContainsFunc(added, func(a string) bool { return strings.HasPrefix(a, kind) }) {
				continue
			}
			base, fitsBase := c.base.edited(name, harmless[kind])
			head, fitsHead := c.head.edited(name, harmless[kind])
			if fitsBase && fitsHead {
				c.base, c.head, added = base, head, append(added, kind+" in "+name)
			}
		}
		tried += len(added)
		after, _ := c.check(t, vet.Options{})
		for _, rule := range rulesWithErrors(result) {
			if !slices.Contains(rulesWithErrors(after), rule) {
				t.Errorf("%s loses its %s error to %s", c.name, rule, strings.Join(added, ", "))
			}
		}
	}
	if tried == 0 {
		t.Error("nothing was added to any case")
	}
}
