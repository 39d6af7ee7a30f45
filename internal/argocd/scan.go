package argocd

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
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
	// Mentions are the files that have the kind of an owner on some line, templates included.
	Mentions []string
	// Broken are those of them that are no templates, and can't be parsed.
	Broken []string
	// Ignores are the rules that are written for argocd-cm.
	Ignores []ignoreRule
	Plugins []plugin.Definition
}

var ownerKind = regexp.MustCompile(`\bkind"?:\s*["']?Application(Set)?\b`)

func factsOf(name string, data []byte) facts {
	found := facts{Owners: listedInValues(name, data), Ignores: systemIgnoreRules(data), Plugins: plugin.Definitions(name, data)}
	if !bytes.Contains(data, []byte(group)) {
		return found
	}
	if ownerKind.Match(data) {
		found.Mentions = []string{name}
	} else if !bytes.Contains(data, []byte(AppProject.Kind)) && !bytes.Contains(data, []byte(secretTypeLabel)) {
		return found
	}
	manifests, err := manifest.Parse(data)
	if err != nil && !repograph.HasPlaceholder(string(data)) {
		found.Broken = found.Mentions
	}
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

// scan returns the facts of all the files of a revision.
func scan(rev *controller.Revision) *facts {
	type key struct{}
	return controller.Once(rev, key{}, func() *facts {
		all := &facts{}
		for name, found := range controller.Survey(rev, factsOf) {
			all.Mentions, all.Broken = append(all.Mentions, found.Mentions...), append(all.Broken, found.Broken...)
			if len(found.Ignores)+len(found.Plugins) > 0 && !rev.Skips(name) {
				all.Ignores, all.Plugins = append(all.Ignores, found.Ignores...), append(all.Plugins, found.Plugins...)
			}
			if _, isTemplate := chartOf(rev.Files, name); !isTemplate {
				all.Owners, all.Context = append(all.Owners, found.Owners...), append(all.Context, found.Context...)
			}
		}
		return all
	})
}

// chartOf returns the chart whose template a file is.
func chartOf(files *tree.Tree, name string) (string, bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if path.Base(dir) == "templates" && files.Exists(path.Join(dir, "..", chartFile)) {
			return path.Dir(dir), true
		}
	}
	return "", false
}
