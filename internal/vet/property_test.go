package vet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/rules"
)

const password = "correct-horse-battery"

// repository is some owners, each with its documents. The same one can be written in many layouts.
type repository struct {
	argo   bool
	owners []owner
}

type owner struct {
	name      string
	prune     bool
	documents []string
}

func randomDocument(random *rand.Rand, name string, argo bool) string {
	guard := "kustomize.toolkit.fluxcd.io/prune: disabled"
	if argo {
		guard = "argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'"
	}
	metadata := fmt.Sprintf("metadata: {name: %s, namespace: db, annotations: {%s}}", name, []string{guard, "a: b", "a: b"}[random.IntN(3)])
	return []string{
		"apiVersion: v1\nkind: PersistentVolumeClaim\nspec: {storageClassName: first}\n",
		"apiVersion: v1\nkind: Secret\nstringData: {password: " + password + "}\n",
		"apiVersion: batch/v1\nkind: Job\nspec: {template: {spec: {containers: [{name: a, image: first}]}}}\n",
	}[random.IntN(3)] + metadata + "\n"
}

// randomChange returns a repository and the same one after renames, moves, removals and edits.
func randomChange(seed uint64) (base, head repository) {
	random := rand.New(rand.NewPCG(seed, 1))
	base.argo, head.argo = seed%2 == 1, seed%2 == 1
	for i := range 3 {
		o := owner{name: fmt.Sprint("owner-", i), prune: random.IntN(4) > 0}
		next := owner{name: o.name + []string{"", "", "-renamed"}[random.IntN(3)], prune: o.prune}
		for j := range 3 {
			o.documents = append(o.documents, randomDocument(random, fmt.Sprintf("object-%c%c", 'a'+i, 'a'+j), base.argo))
		}
		base.owners, head.owners = append(base.owners, o), append(head.owners, next)
	}
	for i, o := range base.owners {
		for j, document := range o.documents {
			switch to := &head.owners[i]; {
			case j == 0 || random.IntN(3) == 0:
				to.documents = append(to.documents, strings.Replace(document, "first", []string{"first", "second"}[random.IntN(2)], 1))
			case random.IntN(2) == 0:
				to = &head.owners[random.IntN(len(head.owners))]
				to.documents = append(to.documents, document)
			}
		}
	}
	return base, head
}

func (r repository) manifest(name, dir string, prune bool) string {
	if r.argo {
		return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\n"+
			"metadata: {name: %s, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}\n"+
			"spec: {project: default, source: {repoURL: 'https://git.example.com/a/b', path: %s, directory: {recurse: true}},\n"+
			"  destination: {name: in-cluster}, syncPolicy: {automated: {prune: %t}}}\n", name, dir, prune)
	}
	return fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {path: %s, prune: %t, sourceRef: {kind: GitRepository, name: flux-system}}\n", name, dir, prune)
}

// write lays the repository out. The layout decides the order, style, line ends and files of the documents.
func (r repository) write(t *testing.T, layout uint64) string {
	t.Helper()
	random, files := rand.New(rand.NewPCG(layout, 2)), fstest.MapFS{}
	add := func(dir string, documents []string) {
		for _, i := range random.Perm(len(documents)) {
			text := []byte(documents[i])
			if random.IntN(2) == 0 {
				asJSON, _ := yaml.YAMLToJSON(text)
				text, _ = yaml.JSONToYAML(asJSON)
			}
			text = append([]byte("---\n# a comment\n"), text...)
			name := dir + []string{"/a.yaml", "/b.yml", "/dépôt/c d.yaml"}[random.IntN(3)]
			if strings.HasSuffix(name, ".yml") {
				text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
			}
			if files[name] == nil {
				files[name] = &fstest.MapFile{}
			}
			files[name].Data = append(files[name].Data, text...)
		}
	}
	owners := []string{r.manifest("flux-system", "clusters/prod", true)}
	for i, o := range r.owners {
		dir := fmt.Sprint("apps/", i)
		owners = append(owners, r.manifest(o.name, dir, o.prune))
		add(dir, o.documents)
	}
	add("clusters/prod", owners)
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func checkDirs(t *testing.T, base, head string) *check.Result {
	t.Helper()
	session, err := vet.Open(t.Context(), vet.Options{Request: revisions.Request{BaseDir: base, Dir: head}, Rules: rules.All()})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, _, err := session.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func verdicts(result *check.Result) []string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, fmt.Sprint(f.Severity, " ", f.Rule, " ", slices.Sorted(slices.Values(f.Subjects)), " ", f.Fingerprint))
	}
	slices.Sort(lines)
	return lines
}

const seeds = 24

func TestLayoutChangesNoVerdict(t *testing.T) {
	found := 0
	for seed := range uint64(seeds) {
		base, head := randomChange(seed)
		want := verdicts(checkDirs(t, base.write(t, 0), head.write(t, 0)))
		if diff := cmp.Diff(want, verdicts(checkDirs(t, base.write(t, seed+1), head.write(t, seed+2)))); diff != "" {
			t.Errorf("seed %d:\n%s", seed, diff)
		}
		found += len(want)
	}
	if found < seeds {
		t.Errorf("only %d findings in all, so the changes test little", found)
	}
}

func TestARevisionComparedWithItselfHasNoFinding(t *testing.T) {
	for seed := range uint64(seeds) {
		_, head := randomChange(seed)
		if got := verdicts(checkDirs(t, head.write(t, seed), head.write(t, seed+1))); len(got) > 0 {
			t.Errorf("seed %d: %v", seed, got)
		}
	}
}
