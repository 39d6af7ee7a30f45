package load

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// auditUnreadable records a changed file that an owner reads in one revision, and that can't be read whole in one of them.
func (a *auditor) auditUnreadable() {
	for _, file := range a.change.Files {
		if !a.read[file.Path] || a.named[file.Path] || a.head.Excluded(file.Path) {
			continue
		}
		if err := cmp.Or(whyUnreadable(a.head, file.Path), whyUnreadable(a.base, file.Path)); err != nil {
			a.add(repograph.Unchecked{Paths: []string{file.Path}, Reason: err.Error(), Remedy: repograph.GapUnreadable.Remedy(), Cause: repograph.RenderFails})
		} else if losesDocuments(a.head, a.change.Head, file.Path) || losesDocuments(a.base, a.change.Base, file.Path) {
			a.add(repograph.Unchecked{
				Paths: []string{file.Path}, Reason: "kustomize reads only the first document of a file in UTF-16", Remedy: "save it as UTF-8, in a change of its own",
				Cause: repograph.RenderFails,
			})
		}
	}
}

// whyUnreadable returns the error of a YAML or JSON file that exists and can't be read, or nil.
func whyUnreadable(rev *controller.Revision, file string) error {
	if !manifest.HasExtension(file) {
		return nil
	}
	return rev.Index().Content(file).Unreadable
}

// losesDocuments reports whether kustomize gets a file of several documents in UTF-16, of which it drops all but the first.
func losesDocuments(rev *controller.Revision, g *repograph.Graph, file string) bool {
	data, _ := rev.Files.ReadFile(file) // one that is gone has no documents
	if !manifest.HasExtension(file) || utf8.Valid(data) {
		return false
	}
	documents := rev.Index().Content(file).Documents
	isFluxBuild := func(owner *repograph.Owner) bool {
		return owner.ID.GroupKind() == repograph.Kustomization && reads(owner, file)
	}
	return len(documents) > 1 && (rev.Overlays().Lists(file) || slices.ContainsFunc(g.Owners, isFluxBuild))
}
