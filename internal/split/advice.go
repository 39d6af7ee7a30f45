package split

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// advise returns the advice of every controller, and that which is the same for all.
func (s *search) advise(checked Checked) []controller.Advice {
	var advice []controller.Advice
	for _, c := range s.Controllers {
		if adviser, found := c.(controller.Adviser); found {
			advice = append(advice, adviser.Advise(checked.Change)...)
		}
	}
	return slices.Concat(advice, s.stalledRoots(checked.Change), earlyObjects(checked))
}

// rootPaths are the fields in which a root names its folder.
var rootPaths = []repograph.Path{"spec.path", "spec.source.path", "spec.sources[0].path"}

// stalledRoots is for a tree that moves under its own root. The old files stay for one step, and tell the root of the new place.
func (s *search) stalledRoots(change *repograph.Change) []controller.Advice {
	var advice []controller.Advice
	for _, after := range change.Head.Owners {
		if _, isStalled := change.Stalled[after.ID]; !isStalled || after.Parent() != nil {
			continue
		}
		before := change.Base.Owner(after.ID)
		below := slices.DeleteFunc(slices.Clone(change.Base.Owners), func(owner *repograph.Owner) bool { return owner.Root() != before })
		p := controller.Precaution{
			OldFiles: controller.DeletedInputs(change, below...), Moved: controller.NewSpec(before, after, rootPaths...),
			MoveTitle: "Point " + controller.Named(after.ID) + " at the new folder", FinishTitle: "Remove the old folder",
			Why: after.ID.Title() + " gets its new path from the files at its old one. So the old files stay, with the new path in them, until that is live.",
		}
		if len(p.OldFiles) == 0 || len(p.Moved) == 0 {
			continue
		}
		locator := locate.New(change, s.Base, s.Head)
		if old := locator.Find(before.Ref("spec.path")).Path; !s.Head.Exists(old) {
			p.OldFiles[old] = locator.Find(after.Ref("spec.path")).Path
		}
		advice = append(advice, controller.Advice{
			Problem: controller.Stalls, Owner: after.ID, Objects: []repograph.ID{after.ID}, Options: []controller.Precaution{p},
		})
	}
	return advice
}

// earlyObjects is for new objects that are applied before their CRD or Namespace. They come one step later.
func earlyObjects(checked Checked) []controller.Advice {
	var advice []controller.Advice
	for _, f := range dangers(checked.Result) {
		if f.Rule != applyOrder {
			continue
		}
		p := controller.Precaution{
			Why: "The API server refuses an object whose CRD or Namespace does not exist yet, and that stops the sync which would bring it. " +
				"So those objects come one step later. A cluster that is built afresh would have the same trouble: give them an owner of their own.",
		}
		var early []repograph.ID
		for object := range checked.Change.Head.Objects() {
			switch id := object.ID; {
			case !isAbout(f, id):
			case id.GroupKind() == repograph.CRD:
				p.Moved = append(p.Moved, controller.Sign{Object: id, Path: `.status.conditions[?(@.type=="Established")].status`, Expect: "True"})
				p.MoveTitle = "Add " + controller.Named(id)
				p.FinishTitle = "Add the objects of kind " + manifest.DefinitionOf(object.Manifest).Kind.Kind
			case id.GroupKind() == repograph.Namespace:
				p.Moved = append(p.Moved, controller.Has(id, "status.phase", "Active"))
				p.MoveTitle, p.FinishTitle = "Add "+controller.Named(id), "Add the objects in "+controller.Named(id)
			case checked.Change.Base.Object(id) == nil:
				early, p.During = append(early, id), append(p.During, controller.Omit(id))
			}
		}
		if len(early) > 0 && len(p.Moved) > 0 {
			advice = append(advice, controller.Advice{
				Problem: controller.ComesTooEarly, Owner: p.Moved[0].Object, Objects: early, Options: []controller.Precaution{p},
			})
		}
	}
	return advice
}
