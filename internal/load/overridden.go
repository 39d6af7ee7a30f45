package load

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// overriddenEdits finds the edits of a Flux owner's spec that a patch undoes wherever the owner is applied.
// A parent that gives every child the same settings does that, since a merge patch replaces a whole list.
func overriddenEdits(change *repograph.Change, base, head *controller.Revision) []repograph.Remark {
	var remarks []repograph.Remark
	readers := map[string][]*repograph.Owner{}
	for _, owner := range change.Head.Owners {
		if owner.ID.GroupKind() != repograph.Kustomization {
			continue
		}
		for _, file := range owner.Inputs {
			if change.Touches(file) {
				readers[file] = append(readers[file], owner)
			}
		}
	}
	for _, file := range change.Files {
		if len(readers[file.Path]) == 0 || file.Added || file.Deleted {
			continue
		}
		for _, is := range head.Index().Content(file.Path).Documents {
			if kind := manifest.GroupKind(is); kind != repograph.Kustomization && kind != repograph.HelmRelease {
				continue
			}
			earlier := base.Index().Content(file.Path).Documents
			i := slices.IndexFunc(earlier, func(was *repograph.Manifest) bool {
				return was.Kind == is.Kind && was.Namespace == is.Namespace && was.Name == is.Name
			})
			if i < 0 {
				continue
			}
			copies := renderedFrom(is, readers[file.Path])
			if field := overriddenField(change.Base, earlier[i], is, copies); field != "" {
				remarks = append(remarks, overrideRemark(file.Path, copies[0], field))
			}
		}
	}
	return remarks
}

// renderedFrom returns the objects of some owners that have the kind and the name of a document.
func renderedFrom(document *repograph.Manifest, owners []*repograph.Owner) []*repograph.Object {
	var copies []*repograph.Object
	for _, owner := range owners {
		for _, object := range owner.Objects {
			if object.ID.Kind == document.Kind && object.ID.Name == document.Name {
				copies = append(copies, object)
			}
		}
	}
	return copies
}

// overriddenField returns the first field of a spec that is written anew, while every rendered copy keeps another value.
func overriddenField(base *repograph.Graph, was, is *repograph.Manifest, copies []*repograph.Object) repograph.Path {
	if len(copies) == 0 || is.Encrypted {
		return ""
	}
	for _, field := range manifest.Differences(was, is) {
		written := field.ValueIn(manifest.FieldsOf(is))
		if !field.Within("spec") || written == nil || strings.Contains(fmt.Sprint(written), "$") {
			continue
		}
		// A patch may shift the items of a list, so the whole list has to stay as it was.
		list, _, _ := strings.Cut(string(field), "[")
		whole := repograph.ParsePath(list)
		mayArrive := func(after *repograph.Object) bool {
			before, fields := base.Object(after.ID), manifest.FieldsOf(after.Manifest)
			return before == nil || reflect.DeepEqual(field.ValueIn(fields), written) ||
				!reflect.DeepEqual(whole.ValueIn(fields), whole.ValueIn(manifest.FieldsOf(before.Manifest)))
		}
		if !slices.ContainsFunc(copies, mayArrive) {
			return field
		}
	}
	return ""
}

func overrideRemark(file string, object *repograph.Object, field repograph.Path) repograph.Remark {
	return repograph.Remark{
		Subjects: []repograph.ID{object.ID}, Cause: file + " " + object.ID.Name + " " + string(field),
		Related: []repograph.Evidence{{Message: "the patch is a part of this build", At: object.Owner.Ref("spec.patches")}},
		Mistake: repograph.Mistake{
			At:      object.At(field),
			Message: fmt.Sprintf("the edit of %s in %s will not reach the cluster: a patch overrides that field", field, object.ID.Title()),
			Help:    "make the edit in that patch, or exempt the object from it; a merge patch replaces a whole list",
		},
	}
}
