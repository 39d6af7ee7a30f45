package argocd

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/unknown"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/plugin"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// facts is what some files hold of Argo CD, as it is written. Each manifest has its Origin.Path.
type facts struct {
	// Owners are whole Applications and ApplicationSets, not fragments of them.
	Owners []*repograph.Manifest
	// Context holds AppProjects and the Secrets that register clusters.
	Context []*repograph.Manifest
	// Mentions are the files that hold an owner, templates and broken files included.
	Mentions []string
	// Inflaters are the kustomization files that patch an owner which one of their charts makes.
	Inflaters []string
	// Broken are those of them that are no templates, and can't be parsed.
	Broken []string
	// Settings are those of Argo CD itself.
	Settings []writtenSetting
	Plugins  []plugin.Definition
}

func factsOf(name string, content *sourcefile.Content) facts {
	found := facts{Owners: listedInValues(name, content), Settings: settingsIn(name, content), Plugins: plugin.Definitions(name, content)}
	if slices.ContainsFunc(content.Types, isOwnerType) {
		found.Mentions = []string{name}
	}
	if sourcefile.IsKustomization(name) && slices.ContainsFunc(content.Documents, patchesOwnerOfChart) {
		found.Inflaters = []string{name}
	}
	if content.Err != nil && !content.IsTemplated {
		found.Broken = found.Mentions
	}
	for _, m := range content.Documents {
		if !isOwnerManifest(m) && !isContext(m) || manifest.IsDump(m) {
			continue
		}
		if m = controller.AsInstalled(sourcefile.Written(m, name)); isWhole(m) {
			found.Owners = append(found.Owners, m)
		} else if isContext(m) {
			found.Context = append(found.Context, m)
		}
	}
	return found
}

func patchesOwnerOfChart(kustomization *repograph.Manifest) bool {
	var k types.Kustomization
	_ = json.Unmarshal(kustomization.JSON, &k) // a field of the wrong type stays empty
	return len(k.HelmCharts) > 0 && slices.ContainsFunc(k.Patches, func(patch types.Patch) bool {
		return patch.Target != nil && isOwnerType(sourcefile.Type{Kind: patch.Target.Kind})
	})
}

// factsIn returns the facts of one file, by the model's name for it.
func factsIn(rev *controller.Revision, file string) facts {
	_, name := repograph.SplitRepository(file)
	return sourcefile.FactsOf(rev.Sources.Holding(file).Index(), name, factsOf)
}

func isOwnerType(t sourcefile.Type) bool {
	return isOwner(repograph.GroupKind{Group: group, Kind: t.Kind}) && (t.APIVersion == "" || manifest.Group(t.APIVersion) == group)
}

func isOwnerManifest(m *repograph.Manifest) bool { return isOwner(manifest.GroupKind(m)) }

func isContext(m *repograph.Manifest) bool {
	return manifest.GroupKind(m) == AppProject || isClusterSecret(m)
}

// isWhole reports whether a manifest is an owner that could be applied as it is.
func isWhole(m *repograph.Manifest) bool {
	if !isOwnerManifest(m) || m.Name == "" || unknown.Has(m.Name) || strings.ContainsAny(m.Name, "${<[ ") {
		return false
	}
	if m.Kind == ApplicationSet.Kind {
		return len(setOf(m).Generators) > 0 && setOf(m).Template != nil
	}
	spec := appOf(m)
	return spec.Destination.Server+spec.Destination.Name != "" && slices.ContainsFunc(spec.sources(), func(s source) bool { return s.RepoURL != "" })
}

// scan returns the facts of all the files of a revision.
func scan(rev *controller.Revision) *facts {
	type key struct{}
	return controller.Once(rev, key{}, func() *facts {
		all := &facts{}
		for name, found := range sourcefile.Survey(rev.Index(), factsOf) {
			all.Mentions, all.Broken = append(all.Mentions, found.Mentions...), append(all.Broken, found.Broken...)
			all.Inflaters = append(all.Inflaters, found.Inflaters...)
			if len(found.Settings)+len(found.Plugins) > 0 && !rev.Skips(name) {
				all.Settings, all.Plugins = append(all.Settings, found.Settings...), append(all.Plugins, found.Plugins...)
			}
			if sourcefile.ChartOf(name, rev.Files.Exists) == "" {
				all.Owners, all.Context = append(all.Owners, found.Owners...), append(all.Context, found.Context...)
			}
		}
		return all
	})
}
