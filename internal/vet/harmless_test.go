package vet_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
)

// harmless holds edits of a manifest file that change nothing about what the controllers do to its objects.
// Each looks like something that is unknown, or like gitopsvet's own state.
var harmless = map[string]func(documents []*kyaml.RNode) []*kyaml.RNode{
	"a shell variable":     annotate("example.com/run", "cd ${HOME} && exec ${SHELL}"),
	"a template":           annotate("example.com/title", "{{ .name }} <name> ENC[x]"),
	"a mesh":               annotate("linkerd.io/inject", "enabled"),
	"our token":            annotate("example.com/note", unknown.New("HOME")),
	"a mark like our own":  annotate("gitopsvet.dev/assumed", "stand-in"),
	"a chart that is away": addRemoteChart,
}

func annotate(key, value string) func([]*kyaml.RNode) []*kyaml.RNode {
	return func(documents []*kyaml.RNode) []*kyaml.RNode {
		for _, document := range documents {
			_ = document.PipeE(kyaml.SetAnnotation(key, value)) // it is harmless to leave one out
		}
		return documents
	}
}

// addRemoteChart puts a release that was never downloaded beside the first Flux Kustomization or Application.
func addRemoteChart(documents []*kyaml.RNode) []*kyaml.RNode {
	charts := map[string]string{
		"Kustomization": `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: away, namespace: away},
			spec: {interval: 1h, values: {run: "cd ${HOME}"}, chartRef: {kind: OCIRepository, name: away}}}`,
		"Application": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: away, namespace: argocd},
			spec: {project: default, source: {repoURL: "https://charts.example.com", chart: away, targetRevision: 1.0.0},
			destination: {server: "https://kubernetes.default.svc", namespace: away}}}`,
	}
	if written, fits := charts[documents[0].GetKind()]; fits {
		return append(documents, kyaml.MustParse(strings.ReplaceAll(written, "\t", " ")))
	}
	return documents
}

// edited returns a revision in which one file has an edit, if that file holds plain objects.
func (f files) edited(name string, edit func([]*kyaml.RNode) []*kyaml.RNode) (_ files, isPlain bool) {
	text, exists := f[name]
	if !exists {
		return f, true
	}
	never := func(string) bool { return false }
	file := source.NewIndex(tree.FromMap(f), &memo.Cache{}, never, never).File(name)
	documents, err := (&kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}).Read()
	if file.Role != source.Manifest || err != nil || len(documents) != len(file.Types) {
		return f, false
	}
	out, err := kio.StringAll(edit(documents))
	return f.with(files{name: out}), err == nil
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
			// A chart in a file that only one revision has would come or go with the change, and could make that file a root.
			isInBoth := c.base[name] != "" && c.head[name] != ""
			hasOne := slices.ContainsFunc(added, func(a string) bool { return strings.HasPrefix(a, kind) })
			if kind == "a chart that is away" && (hasOne || !isInBoth) {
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
