package flux

import (
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// importedUses returns the sources that the roots of the imports name.
func importedUses(rev *controller.Revision) []controller.SourceUse {
	var uses []controller.SourceUse
	for _, imported := range rev.Imports {
		sources := map[repograph.ID]*repograph.Manifest{}
		for _, m := range imported.Objects {
			sources[manifest.GroupKind(m).Named("", m.Namespace, m.Name)] = m
		}
		for _, root := range imported.Roots {
			if manifest.GroupKind(root) != kustomizationKind {
				continue
			}
			reads := manifest.Spec[sourcePath](root)
			id := reads.SourceRef.from(repograph.ID{Namespace: root.Namespace}, sourceGroup)
			uses = append(uses, newSourceUse(id.Kind, id.Name, sourceSpecOf(sources[id]), reads.Path, imported.File))
		}
	}
	return uses
}

// importedVersion returns what an import says of a cluster's Flux. Flags that git sets count before its own.
func importedVersion(imported *repograph.Import, flags []string) version {
	if len(flags) == 0 {
		flags = imported.FluxFeatureGates
	}
	number := imported.Versions.Flux
	return version{isKnown: number != "", isBefore29: controller.IsBefore(number, "2.9"), number: number, flags: flags}
}
