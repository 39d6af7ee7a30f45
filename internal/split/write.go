package split

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// placement is an edit of a rendered object, and the places where it may be written. The first is on trial.
type placement struct {
	controller.Edit
	object *repograph.Object
	ways   []way
}

// write makes some edits in the files. It renders the result, and tries the next place for each edit that
// had no effect or changed another object. If some edits run out of places, it returns those instead.
func (s *search) write(files *tree.Tree, edits []controller.Edit) (*tree.Tree, []controller.Edit) {
	if len(edits) == 0 {
		return files, nil
	}
	before := s.render(files)
	finder := newWayFinder(s.Controllers, before, files)
	var placements []*placement
	for _, edit := range distinct(edits) {
		if object := s.names.find(before, edit.Object); !isMade(object, edit) {
			placements = append(placements, &placement{edit, object, finder.ways(object, edit.FieldEdit)})
		}
	}
	for {
		var unwritten []controller.Edit
		for _, p := range placements {
			if len(p.ways) == 0 {
				unwritten = append(unwritten, p.Edit)
			}
		}
		if len(unwritten) > 0 {
			return nil, unwritten
		}
		edited, failed := apply(files, placements)
		if len(failed) == 0 {
			failed = s.misplaced(placements, finder, s.render(edited))
		}
		if len(failed) == 0 {
			return edited, nil
		}
		for _, p := range distinct(failed) {
			p.ways = p.ways[1:]
		}
	}
}

// isMade reports whether an object, which may be nil, needs an edit no more.
func isMade(object *repograph.Object, edit controller.Edit) bool {
	if object == nil || edit.Operation == manifest.Omit {
		return object == nil
	}
	return edit.IsMade(manifest.FieldsOf(object.Manifest))
}

// apply makes each edit in the place that is on trial, and returns those that the text does not allow.
func apply(files *tree.Tree, placements []*placement) (*tree.Tree, []*placement) {
	// An edit moves only the lines below the start of its document.
	sorted := slices.Clone(placements)
	slices.SortStableFunc(sorted, func(a, b *placement) int {
		return cmp.Or(cmp.Compare(b.ways[0].at.Line, a.ways[0].at.Line), cmp.Compare(b.ways[0].at.Column, a.ways[0].at.Column))
	})
	edited, isOmitted := map[string][]byte{}, map[place]bool{}
	var failed []*placement
	for _, p := range sorted {
		way := p.ways[0]
		if isOmitted[way.place] { // for another cluster
			continue
		}
		content, isEdited := edited[way.path]
		var err error
		if !isEdited {
			content, err = files.ReadFile(way.path)
		}
		if err == nil {
			content, err = fix.EditField(content, way.at, way.edit)
		}
		if err != nil {
			failed = append(failed, p)
			continue
		}
		edited[way.path], isOmitted[way.place] = content, way.edit.Operation == manifest.Omit
	}
	return files.With(edited), failed
}

// misplaced returns the edits that a render shows to have no effect, to break a build, or to reach another object.
func (s *search) misplaced(placements []*placement, finder *wayFinder, after *repograph.Graph) []*placement {
	before := finder.graph
	var failed []*placement
	for _, owner := range after.Owners {
		if old := before.Owner(owner.ID); old != nil && old.Failure == nil && owner.Failure != nil {
			failed = append(failed, suspects(placements, old)...)
		}
	}
	if len(failed) > 0 {
		return failed
	}
	isTarget, isAbove := map[repograph.ID]bool{}, map[repograph.ID]bool{}
	for _, p := range placements {
		object := after.Object(p.object.ID)
		if !isMade(object, p.Edit) || object == nil && p.Operation != manifest.Omit {
			failed = append(failed, p)
		}
		isTarget[p.object.ID] = true
		for _, id := range ownersAbove(p.object) {
			isAbove[id] = true
		}
	}
	for object := range before.Objects() {
		isBelowTarget := slices.ContainsFunc(ownersAbove(object), func(id repograph.ID) bool { return isTarget[id] })
		if isTarget[object.ID] || isAbove[object.ID] || isBelowTarget || !isAltered(object, after) {
			continue
		}
		own, _ := finder.ownPlace(object)
		sharers := slices.DeleteFunc(slices.Clone(placements), func(p *placement) bool { return p.ways[0].place != own })
		if len(sharers) == 0 {
			sharers = suspects(placements, object.Owner)
		}
		// The same app in another cluster may share the edit, if the change moves it there too.
		failed = append(failed, slices.DeleteFunc(sharers, func(p *placement) bool {
			return p.object.ID.In("") == object.ID.In("") && s.Change.Fates.Of(object.ID) != nil
		})...)
	}
	return failed
}

func isAltered(object *repograph.Object, after *repograph.Graph) bool {
	isEqual := func(other *repograph.Object) bool { return other.Manifest.Equal(object.Manifest) }
	return !object.Manifest.NameVaries && !slices.ContainsFunc(after.Copies(object.ID), isEqual)
}

// suspects returns the edits in the files of an owner, or else in those of the nearest owner above it, or else all.
func suspects(placements []*placement, owner *repograph.Owner) []*placement {
	for ; owner != nil; owner = owner.Parent() {
		read := slices.DeleteFunc(slices.Clone(placements), func(p *placement) bool { return !slices.Contains(owner.Inputs, p.ways[0].path) })
		if len(read) > 0 {
			return read
		}
	}
	return slices.Clone(placements)
}
