package houserule

import (
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// reportMiscasedKinds finds each kind of a check that matches no object, but would in another letter case.
// Such a check never runs, and nothing else would tell.
func (r *run) reportMiscasedKinds() {
	for _, glob := range r.Match.Kinds {
		meant, isChanged := r.meantBy(glob)
		if meant == nil {
			continue
		}
		d := lint.Diagnostic{
			At: meant.Ref("kind"), Subjects: []repograph.ID{meant.ID}, Cause: "kind " + glob, Severity: lint.Note, Worsened: true,
			Message: fmt.Sprintf("the house rule %s never runs on a %s, because its kind is written %s", r.Name, meant.ID.Kind, glob),
			Help:    "write `kind: " + meant.ID.Kind + "` in the config, since letter case counts",
		}
		if isChanged {
			d.Severity, d.Unchecked = lint.Warning, true
		}
		r.pass.Report(d)
	}
}

// meantBy returns an object whose kind a glob matches but for its case, if possible one that the change
// adds, edits or deletes. It returns nil if the glob matches any object as it is.
func (r *run) meantBy(glob string) (meant *repograph.Object, isChanged bool) {
	base, head := r.pass.Change.Base, r.pass.Graph
	exact, folded := []string{glob}, []string{strings.ToLower(glob)}
	for _, graph := range []*repograph.Graph{head, base} {
		for object := range graph.ObjectsAndRoots() {
			kind, qualified := object.ID.Kind, object.ID.Kind+"."+object.ID.Group
			if matches(exact, kind, qualified) {
				return nil, false
			}
			if isChanged || !matches(folded, strings.ToLower(kind), strings.ToLower(qualified)) {
				continue
			}
			before, after := base.Object(object.ID), head.Object(object.ID)
			meant, isChanged = object, before == nil || after == nil || !before.Manifest.Equal(after.Manifest)
		}
	}
	return meant, isChanged
}
