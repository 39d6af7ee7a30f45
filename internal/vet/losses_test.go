package vet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/output/diff"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules"
)

// precious is in the name of each object that holds data, or that deletes what nobody can render.
// The test knows them by that, and not by what the program makes of them.
const precious = "precious"

func randomTenant(random *rand.Rand, suffix string, argo bool) string {
	const claim = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	unrendered := "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: precious-%s, namespace: db}, " +
		"spec: {interval: 1h, chart: {spec: {chart: store, sourceRef: {kind: HelmRepository, name: charts}}}}}"
	force := "kustomize.toolkit.fluxcd.io/force: enabled"
	if argo {
		unrendered = "{apiVersion: argoproj.io/v1alpha1, kind: Application, " +
			"metadata: {name: precious-%s, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}, " +
			"spec: {project: default, source: {repoURL: 'https://charts.example.com', chart: store, targetRevision: 1.0.0}, " +
			"destination: {name: in-cluster, namespace: db}}}"
		force = "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'"
	}
	shapes := []string{
		unrendered,
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: precious-%s, namespace: db}, spec: {" + claim + "}}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: precious-%s, namespace: db, annotations: {" + force + "}}, " +
			"spec: {storageClassName: first, " + claim + "}}",
		"{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: precious-%s, namespace: db}, spec: {instances: 1}}",
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: set-%s, namespace: db}, spec: {replicas: 3, " +
			"persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}, selector: {matchLabels: {a: b}}, " +
			"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}, " +
			"volumeClaimTemplates: [{metadata: {name: precious}, spec: {" + claim + "}}]}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings-%s, namespace: db}}",
	}
	return fmt.Sprintf(shapes[random.IntN(len(shapes))], suffix) + "\n"
}

// randomRetirement returns a repository, and the same one after owners and objects are removed, renamed, moved or edited.
func randomRetirement(random *rand.Rand, argo bool) (base, head repository) {
	base.argo, head.argo = argo, argo
	for i := range 3 {
		filler := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: filler-%d, namespace: db}}\n", i)
		before := owner{name: fmt.Sprint("owner-", i), prune: random.IntN(4) > 0, documents: []string{filler}}
		after := owner{name: before.name + []string{"", "", "", "-renamed"}[random.IntN(4)], prune: before.prune, documents: []string{filler}}
		base.owners, head.owners = append(base.owners, before), append(head.owners, after)
	}
	for i := range 6 {
		document := randomTenant(random, string(rune('a'+i)), argo)
		if i == 0 {
			document = "{apiVersion: v1, kind: Namespace, metadata: {name: db}}\n"
		}
		from, to := &base.owners[i%3], &head.owners[i%3]
		from.documents = append(from.documents, document)
		switch random.IntN(6) {
		case 0:
			continue
		case 1:
			to = &head.owners[random.IntN(3)]
		case 2, 3:
			document = strings.NewReplacer("first", "second", "replicas: 3", "replicas: 1").Replace(document)
		}
		to.documents = append(to.documents, document)
	}
	head.owners = head.owners[:2+random.IntN(2)]
	return base, head
}

func TestWhatThePlanDeletesIsBlockedOrWaived(t *testing.T) {
	const seeds = 40
	blocked, waived := 0, 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 3))
		base, head := randomRetirement(random, seed%2 == 1)
		var allow []string
		for _, rule := range []string{"destructive-prune", "unsafe-move", "force-on-stateful"} {
			subjects := []string{"*/*/owner-2", "*/*/precious-[bc]", "Namespace//db", "StatefulSet/db/*", "ConfigMap/db/*"}
			allow = append(allow, rule+" "+subjects[random.IntN(len(subjects))]+" it is meant")
		}
		result, plan := checkAndPlan(t, base.write(t, seed), head.write(t, seed), allow)
		for _, step := range plan {
			if step.Action != "delete" || !strings.Contains(step.Object, precious) {
				continue
			}
			isError := slices.ContainsFunc(result.Findings, func(f check.Finding) bool {
				return f.Severity == lint.Error && slices.Contains(f.Subjects, step.Object)
			})
			isWaived := slices.ContainsFunc(result.Waived, func(w check.Waived) bool { return slices.Contains(w.Subjects, step.Object) })
			i := slices.IndexFunc(result.Losses, func(loss check.Loss) bool { return loss.Object == step.Object })
			switch {
			case i < 0:
				t.Errorf("seed %d: %s is deleted, and is not among the losses", seed, step.Object)
			case result.Losses[i].Waived && isWaived:
				waived++
			case !result.Losses[i].Waived && isError && result.Verdict() == check.Blocked:
				blocked++
			default:
				t.Errorf("seed %d: %+v has neither an error nor a listed waiver: %v", seed, result.Losses[i], verdicts(result))
			}
		}
	}
	if blocked < seeds/2 || waived < seeds/6 {
		t.Errorf("only %d losses were blocked and %d waived, so the changes test little", blocked, waived)
	}
}

func checkAndPlan(t *testing.T, base, head string, allow []string) (*check.Result, []diff.Record) {
	t.Helper()
	session, err := vet.Open(t.Context(), vet.Options{Request: revisions.Request{BaseDir: base, Dir: head}, Rules: rules.All(), Allow: allow})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, change, err := session.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result, diff.New(change, diff.Options{}).Records(false).Changes
}
