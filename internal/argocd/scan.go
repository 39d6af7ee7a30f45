package argocd

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// facts is what some files hold of Argo CD, as it is written. Each manifest has its Origin.Path.
type facts struct {
	// Owners are whole Applications and ApplicationSets, not fragments of them.
	Owners []*repograph.Manifest
	// Context holds AppProjects and the Secrets that register clusters.
	Context []*repograph.Manifest
	// Mentions are the files that have the kind of an owner on some line, templates included.
	Mentions []string
	// Ignores are the rules that are written for argocd-cm.
	Ignores []ignoreRule
}

var ownerKind = regexp.MustCompile(`\bkind"?:\s*["']?Application(Set)?\b`)

func factsOf(name string, data []byte) facts {
	found := facts{Owners: listedInValues(name, data), Ignores: systemIgnoreRules(data)}
	if !bytes.Contains(data, []byte(group)) {
		return found
	}
	if ownerKind.Match(data) {
		found.Mentions = []string{name}
	} else if !bytes.Contains(data, []byte(AppProject.Kind)) && !bytes.Contains(data, []byte(secretTypeLabel)) {
		return found
	}
	manifests, _ := manifest.Parse(data)
	for _, m := range manifest.RedactAll(manifests) {
		m.Origin.Path = name
		if isWhole(m) {
			found.Owners = append(found.Owners, m)
		} else if isContext(m) {
			found.Context = append(found.Context, m)
		}
	}
	return found
}

func isOwnerManifest(m *repograph.Manifest) bool { return isOwner(manifest.GroupKind(m)) }

func isContext(m *repograph.Manifest) bool {
	return manifest.GroupKind(m) == AppProject || isClusterSecret(m)
}

// isWhole reports whether a manifest is an owner that could be applied as it is.
func isWhole(m *repograph.Manifest) bool {
	if !isOwnerManifest(m) || m.Name == "" || strings.ContainsAny(m.Name, "${<[ ") {
		return false
	}
	if m.Kind == ApplicationSet.Kind {
		return len(setOf(m).Generators) > 0 && setOf(m).Template != nil
	}
	spec := appOf(m)
	return spec.Destination.Server+spec.Destination.Name != "" && slices.ContainsFunc(spec.sources(), func(s source) bool { return s.RepoURL != "" })
}

// scan gives the facts of a revision's YAML files, less those that are excluded or put aside.
func scan(rev *controller.Revision) *facts {
	type key struct{}
	return controller.Once(rev, key{}, func() *facts {
		all := &facts{}
		for name, found := range controller.Survey(rev, factsOf) {
			if len(found.Owners)+len(found.Context)+len(found.Mentions)+len(found.Ignores) == 0 || isShelved(rev.Files, name) {
				continue
			}
			all.Mentions, all.Ignores = append(all.Mentions, found.Mentions...), append(all.Ignores, found.Ignores...)
			if _, isTemplate := chartOf(rev.Files, name); !isTemplate {
				all.Owners, all.Context = append(all.Owners, found.Owners...), append(all.Context, found.Context...)
			}
		}
		return all
	})
}

var shelfName = regexp.MustCompile(`^[._]?(archived?|archives|attic|legacy|deprecated|old|disabled|unused|retired|graveyard|` +
	`testdata|test-data|fixtures?|tests|e2e|examples?|samples?|docs?|hack|templates?|scaffold|skeleton|vendor|node_modules|github)$`)

// isShelved reports whether a path lies among archives, examples or fixtures, which nobody applies.
func isShelved(files *tree.Tree, name string) bool {
	if chart, isTemplate := chartOf(files, name); isTemplate {
		name = path.Join(chart, chartFile)
	}
	return slices.ContainsFunc(strings.Split(strings.ToLower(path.Dir(name)), "/"), shelfName.MatchString)
}

// chartOf gives the chart whose template a file is.
func chartOf(files *tree.Tree, name string) (string, bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if path.Base(dir) == "templates" && files.Exists(path.Join(dir, "..", chartFile)) {
			return path.Dir(dir), true
		}
	}
	return "", false
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// listing is what one kustomization file names, as repository paths.
type listing struct {
	IsComponent        bool
	Resources, Patches []string
}

func listingOf(name string, data []byte) listing {
	var k struct {
		Kind                                                string
		Resources, Bases, Components, PatchesStrategicMerge []string
		Patches                                             []struct{ Path string }
	}
	_ = yaml.Unmarshal(data, &k) // its build reports what is wrong with it
	found := listing{IsComponent: k.Kind == "Component"}
	for _, entry := range slices.Concat(k.Resources, k.Bases, k.Components) {
		found.Resources = append(found.Resources, path.Join(path.Dir(name), entry))
	}
	for _, patch := range k.Patches {
		k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, patch.Path)
	}
	for _, entry := range k.PatchesStrategicMerge {
		found.Patches = append(found.Patches, path.Join(path.Dir(name), entry))
	}
	return found
}
