package draw

import (
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

var controllers = []scenario.Controller{scenario.ArgoCD, scenario.Flux}

func TestASeedAlwaysDrawsTheSameCase(t *testing.T) {
	for _, controller := range controllers {
		digests := map[string]bool{}
		for seed := range 50 {
			digest := Draw(controller, seed).Digest()
			if again := Draw(controller, seed).Digest(); again != digest {
				t.Errorf("%s seed %d drew %s, then %s", controller, seed, digest, again)
			}
			digests[digest] = true
		}
		if len(digests) < 50 {
			t.Errorf("50 seeds drew only %d cases for %s", len(digests), controller)
		}
	}
}

// The lab tells trials apart by the names, so an object without one would be shared between them.
func TestManifestsAreWellFormedAndHaveAName(t *testing.T) {
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, controller := range controllers {
		for seed := range 60 {
			c := Draw(controller, seed)
			if _, got, err := c.FindRoot(); got != controller {
				t.Fatalf("%s seed %d: %v", controller, seed, err)
			}
			for _, document := range manifestsOf(c) {
				if _, _, err := strict.Decode([]byte(document), nil, nil); err != nil && !runtime.IsNotRegisteredError(err) {
					t.Errorf("%s seed %d: %v\n%s", controller, seed, err, document)
				}
				var o struct{ Metadata struct{ Name string } }
				err := yaml.Unmarshal([]byte(document), &o)
				isNamed := slices.ContainsFunc(c.Names, func(name string) bool {
					return strings.Contains(o.Metadata.Name, name)
				})
				if err != nil || (!isNamed && o.Metadata.Name != "workloads") { // that one has flux-system as its namespace
					t.Errorf("%s seed %d: no name, %v\n%s", controller, seed, err, document)
				}
			}
		}
	}
}

// manifestsOf returns the documents of a case that are objects, with their templating filled in.
func manifestsOf(c Case) []string {
	fill := strings.NewReplacer(
		"{{- if .Values.persistence.enabled }}", "", "{{- end }}", "", "{{ .Release.Name }}", "shop", "${SIZE}", "1Gi")
	var all []string
	for _, tree := range c.Steps {
		for file, text := range tree {
			if strings.Contains(text, "\nkind: ") && path.Base(file) != "kustomization.yaml" {
				all = append(all, strings.Split(fill.Replace(text), "---\n")...)
			}
		}
	}
	return all
}

func TestEachEditFindsSomethingToApplyTo(t *testing.T) {
	for controller, newRepository := range map[scenario.Controller]func(dice) repository{
		scenario.ArgoCD: func(d dice) repository { return newArgoRepository(d) },
		scenario.Flux:   func(d dice) repository { return newFluxRepository(d) },
	} {
		editsOf := func(repo repository) []edit { return slices.Concat(folderEdits(repo), repo.edits()) }
		for i, e := range editsOf(newRepository(dice{made: new([]string)})) {
			changes := func(seed rune) bool {
				d := dice{seed: string(seed), made: new([]string)}
				repo := newRepository(d)
				before := scenario.Scenario{Steps: []scenario.Tree{repo.render(d)}}
				sentence := editsOf(repo)[i].apply(d)
				after := scenario.Scenario{Steps: []scenario.Tree{repo.render(d)}}
				return sentence != "" && before.Digest() != after.Digest()
			}
			if !slices.ContainsFunc([]rune("abcdefghijklmnopqrstuvwxyz0123456789"), changes) {
				t.Errorf("the edit %s changed no repository of %s", e.name, controller)
			}
		}
	}
}

func TestTheRecordedSeedsAreBroad(t *testing.T) {
	for controller, wanted := range map[scenario.Controller][]string{
		scenario.ArgoCD: {
			"list:", "directories:", "files:", "matrix:", "merge:", "clusters:", "goTemplate: true", "create-only", "create-update",
			"create-delete", "preserveResourcesOnDeletion", "/foreground", "Prune=false", "Delete=false", "Prune=confirm", "PreSync",
			"PostDelete", "sync-wave", "kind: AppProject", "ServerSideApply=true", "Chart.yaml", "kustomization.yaml",
		},
		scenario.Flux: {
			"kind: HelmRelease", "suspend: true", "dependsOn", "wait: true", "force: true", "deletionPolicy", "prune: disabled",
			"resource-policy", "postBuild", "valuesFrom", "remediation", "name: workloads",
		},
	} {
		var all strings.Builder
		for seed := 1; seed <= 150; seed++ {
			all.Write(Draw(controller, seed).Txtar())
		}
		for _, text := range wanted {
			if !strings.Contains(all.String(), text) {
				t.Errorf("no case for %s has %q", controller, text)
			}
		}
	}
}

func TestSwitchingOffAChoiceLeavesTheOtherTeamsAlone(t *testing.T) {
	for seed := range 50 {
		whole := Draw(scenario.ArgoCD, seed)
		without := Draw(scenario.ArgoCD, seed, "blog")
		if strings.Contains(strings.Join(without.Steps[0].Paths(), " "), "blog") || slices.Contains(without.Choices, "blog") {
			t.Errorf("seed %d still has blog", seed)
		}
		for file, text := range whole.Steps[0] {
			if strings.Contains(file, "/shop/") && without.Steps[0][file] != text {
				t.Errorf("seed %d: %s changed", seed, file)
			}
		}
	}
}

func TestAnyChoiceCanBeSwitchedOff(t *testing.T) {
	for _, controller := range controllers {
		for seed := range 8 {
			for _, choice := range Draw(controller, seed).Choices {
				if c := Draw(controller, seed, choice); slices.Contains(c.Choices, choice) || len(c.Steps) < 2 {
					t.Errorf("%s seed %d without %s: %v", controller, seed, choice, c.Choices)
				}
			}
		}
	}
}
