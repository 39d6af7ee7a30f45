package flux

import (
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ignoredEdits finds the edits of what a Kustomization is told to leave alone: a field, or a whole object.
func ignoredEdits(change *repograph.Change, owner *repograph.Owner) []repograph.Remark {
	var remarks []repograph.Remark
	for _, edit := range controller.IgnoredEdits(change, owner, ignoredParts) {
		switch {
		case skipMarker(edit.Object.Manifest) == "":
			remarks = append(remarks, edit.Remark(": "+owner.ID.Title()+" keeps the live value of that field",
				"take the field out of `spec.ignore` first, or change the live object by hand"))
		case edit.IsAllOfOwner: // beside other edits, it only keeps the object in step for the day when it is created again
			remarks = append(remarks, edit.Remark(": Flux never updates the object",
				"remove the marker, or change the live object by hand"))
		}
	}
	return remarks
}

func ignoredParts(object *repograph.Object) []controller.Ignored {
	if marker := skipMarker(object.Manifest); marker != "" {
		return []controller.Ignored{{At: object.Ref(marker)}}
	}
	spec := manifest.Spec[struct {
		Ignore []struct {
			Paths  []string       `json:"paths"`
			Target types.Selector `json:"target"`
		} `json:"ignore"`
	}](object.Owner.Object.Manifest)
	var parts []controller.Ignored
	for i, rule := range spec.Ignore {
		if kustomize.Selects(rule.Target, object) {
			parts = append(parts, controller.IgnoredAt(rule.Paths, object.Owner.Object.At(repograph.Path("spec.ignore").Index(i)))...)
		}
	}
	return parts
}
