package flux

import (
	"bytes"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// facts is what some files hold of Flux, as it is written. Each manifest has its Origin.Path.
type facts struct {
	Kustomizations, Sources []*repograph.Manifest
	Instances               []instance
}

func factsOf(name string, data []byte) (found facts) {
	holds := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	syncs := holds("sync") && holds("url")
	if !syncs && !holds(kustomizeGroup+"/v") && (!holds(gitRepository) || !holds(sourceGroup)) {
		return found
	}
	manifests, _ := manifest.Parse(data) // its build reports what follows a syntax error
	for _, m := range manifests {
		m.Origin.Path = name
		switch kind := manifest.GroupKind(m); {
		case kind == kustomizationKind:
			found.Kustomizations = append(found.Kustomizations, m)
		case kind.Group == sourceGroup:
			found.Sources = append(found.Sources, m)
		case syncs:
			if i := instanceIn(m); i.URL != "" {
				found.Instances = append(found.Instances, i)
			}
		}
	}
	return found
}

// scan gives the facts of a revision's YAML files.
func scan(rev *controller.Revision) *facts {
	type key struct{}
	return controller.Once(rev, key{}, func() *facts {
		all := &facts{}
		for _, found := range controller.Survey(rev, factsOf) {
			all.Kustomizations = append(all.Kustomizations, found.Kustomizations...)
			all.Sources, all.Instances = append(all.Sources, found.Sources...), append(all.Instances, found.Instances...)
		}
		return all
	})
}
