package kustomize

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var shapes = []string{
	"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME, namespace: old}\ndata:\n  text: |\n    one\n    ---\n    two\n",
	"apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: NAME, namespace: old}\n",
	"apiVersion: v1\nkind: Service\nmetadata: &m {name: NAME, namespace: old}\nspec: {selector: *m}\n",
	"apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: NAME}\nspec: {template: {spec: {serviceAccountName: OTHER, containers: [{name: a, image: app}]}}}\n",
	"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: NAME}\nsubjects: [{kind: ServiceAccount, name: OTHER, namespace: old}]\n",
	"apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: NAME}\nwebhooks: [{name: a, clientConfig: {service: {name: OTHER, namespace: old}}}]\n",
	"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: NAME}}]\n",
	"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME, annotations: {config.kubernetes.io/local-config: 'true'}}\n",
	"# only a comment\n",
}

var settings = []string{
	"namespace: new\n",
	"labels: [{pairs: {team: a}, includeSelectors: true}]\n",
	"commonAnnotations: {note: x}\n",
	"images: [{name: app, newTag: v2}]\n",
	"patches: [{target: {kind: Deployment, name: 'o1.*'}, patch: '- {op: add, path: /spec/replicas, value: 2}'}]\n",
}

// largeBuild makes an overlay and a base with enough documents to be split.
func largeBuild(random *rand.Rand, duplicate bool) string {
	var out strings.Builder
	const perDir = shardFrom * 2 / 3
	for d, dir := range []string{"app", "base"} {
		resources := []string{"../base"}[d:]
		for i := range perDir {
			if i == 0 || random.IntN(3) == 0 {
				resources = append(resources, fmt.Sprintf("%d.yaml", i))
				fmt.Fprintf(&out, "-- %s/%d.yaml --\n", dir, i)
			}
			names := strings.NewReplacer("NAME", fmt.Sprint("o", d*perDir+i), "OTHER", fmt.Sprint("o", random.IntN(2*perDir)))
			out.WriteString("--- # next\n" + names.Replace(shapes[random.IntN(len(shapes))]))
		}
		if duplicate {
			out.WriteString("---\n" + configMap("twice"))
		}
		fmt.Fprintf(&out, "-- %s/kustomization.yaml --\nresources: [%s]\n", dir, strings.Join(resources, ", "))
		for _, setting := range settings {
			if random.IntN(2) == 0 {
				out.WriteString(setting)
			}
		}
	}
	return out.String()
}

func TestShardsGiveWhatOneRunGives(t *testing.T) {
	for seed := range uint64(12) {
		duplicate := seed%4 == 3
		files := largeBuild(rand.New(rand.NewPCG(seed, 0)), duplicate)
		split, whole := newPlan(viewOf(files), Spec{Dir: "app"}), newPlan(viewOf(files), Spec{Dir: "app"})
		whole.hasWritten = true
		got, want := split.build(), whole.build()
		if len(split.shards()) < 2 {
			t.Fatalf("seed %d was not split", seed)
		}
		if diff := cmp.Diff(documents(want), documents(got)); diff != "" || (got.Failure != nil) != duplicate || (want.Failure != nil) != duplicate {
			t.Errorf("seed %d: failures %v and %v\n%s", seed, want.Failure, got.Failure, diff)
		}
	}
}

func TestARenamingBuildIsNotSplit(t *testing.T) {
	p := newPlan(viewOf(largeBuild(rand.New(rand.NewPCG(0, 0)), false)+"namePrefix: x-\n"), Spec{Dir: "app"})
	if build := p.build(); len(build.Manifests) == 0 || p.shards() != nil {
		t.Errorf("got %s in %d shards", summary(build), len(p.shards()))
	}
}
