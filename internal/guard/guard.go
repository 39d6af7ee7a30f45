// Package guard works out the patch for base that makes the moves of a change safe, and checks it by rendering.
package guard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxRounds bounds the search. One guard can bring out the need for another, as on a Namespace.
const maxRounds = 6

// Compare renders two revisions and decides the fates.
type Compare func(base, head *tree.Tree) *repograph.Change

// Patch is the edits to base, and what they achieve.
type Patch struct {
	Files []fix.File
	// Guards are the annotations that the patch adds, which can go once the move has reconciled.
	Guards []Guard
	// Unsafe are the moves that no patch makes safe.
	Unsafe repograph.Fates
}

// Guard is one annotation on one object.
type Guard struct {
	Object     repograph.ID
	Annotation repograph.Annotation
}

type planner struct {
	compare    Compare
	base, head *tree.Tree
	// edited has the new content of each file of base that the patch changes.
	edited map[string][]byte
	guards []Guard
}

// Plan returns a patch with which, merged first, no object is deleted on its way to another owner.
// It changes no rendered object besides those that it guards, and the owners that carry a patch for one.
// Wanted says which moves count.
func Plan(compare Compare, base, head *tree.Tree, wanted func(*repograph.Fate) bool) Patch {
	p := &planner{compare: compare, base: base, head: head, edited: map[string][]byte{}}
	var unsafe repograph.Fates
	for range maxRounds {
		change := compare(p.patchedBase(p.edited), p.rebasedHead())
		unsafe = change.Fates.Where(func(f *repograph.Fate) bool { return f.Moves() && wanted(f) })
		needs := unsafe.Where(func(f *repograph.Fate) bool {
			return f.NeedsGuard() && !slices.Contains(p.guards, Guard{f.Object.ID, f.Guard})
		})
		if len(needs) == 0 || !p.guard(change, needs) {
			break
		}
	}
	patch := Patch{Guards: p.guards, Unsafe: unsafe}
	for _, name := range slices.Sorted(maps.Keys(p.edited)) {
		before, _ := base.ReadFile(name) // it was read to be edited
		patch.Files = append(patch.Files, fix.File{Path: name, Before: before, After: p.edited[name]})
	}
	return patch
}

func (p *planner) patchedBase(edited map[string][]byte) *tree.Tree { return p.base.With(edited) }

// rebasedHead returns head as git leaves it after a rebase: a file that the change keeps or only moves gets the guards too.
func (p *planner) rebasedHead() *tree.Tree {
	byOldID, carried := map[string][]byte{}, map[string][]byte{}
	for name, content := range p.edited {
		old, _ := p.base.File(name)
		if kept, isKept := p.head.File(name); !isKept {
			byOldID[old.ID] = content
		} else if kept.ID == old.ID {
			carried[name] = content
		}
	}
	for _, file := range p.head.Files() {
		if content := byOldID[file.ID]; content != nil && !p.base.Exists(file.Path) {
			carried[file.Path] = content
		}
	}
	return p.head.With(carried)
}

// guard adds as many of the guards as it can, each in the plainest way that touches nothing else, and reports whether it added any.
func (p *planner) guard(change *repograph.Change, needs repograph.Fates) bool {
	before := len(p.guards)
	for _, method := range []method{annotateFile, patchKustomization, patchOwner} {
		// Trying all at once is the quick and common case.
		if len(needs) > 0 && !p.try(change, method, needs) {
			for _, group := range sameInAllClusters(needs) {
				if len(group) < len(needs) {
					p.try(change, method, group)
				}
			}
		}
		needs = needs.Where(func(f *repograph.Fate) bool { return !slices.Contains(p.guards, Guard{f.Object.ID, f.Guard}) })
	}
	return len(p.guards) > before
}

func sameInAllClusters(fates repograph.Fates) []repograph.Fates {
	groups := map[repograph.ID]repograph.Fates{}
	for _, fate := range fates {
		groups[fate.Object.ID.In("")] = append(groups[fate.Object.ID.In("")], fate)
	}
	var sorted []repograph.Fates
	for _, id := range slices.SortedFunc(maps.Keys(groups), repograph.ID.Compare) {
		sorted = append(sorted, groups[id])
	}
	return sorted
}

// try makes the edits of one method, and keeps them if the render shows that they guard these objects and change no others.
func (p *planner) try(change *repograph.Change, edit method, needs repograph.Fates) bool {
	current := p.patchedBase(p.edited)
	edits, err := edit(change, current, needs)
	if err != nil {
		return false
	}
	edited := maps.Clone(p.edited)
	maps.Copy(edited, edits)
	effect := p.compare(current, p.patchedBase(edited))
	mayChange := map[repograph.ID]bool{}
	for _, need := range needs {
		guarded := effect.Head.Object(need.Object.ID)
		if guarded == nil || !holds(guarded, need.Guard) {
			return false
		}
		mayChange[guarded.ID], mayChange[need.Object.Owner.ID] = true, true
	}
	for _, after := range effect.Updates() {
		if !mayChange[after.ID] {
			return false
		}
	}
	if len(effect.Fates) > 0 {
		return false
	}
	p.edited = edited
	for _, need := range needs {
		p.guards = append(p.guards, Guard{need.Object.ID, need.Guard})
	}
	return true
}

func holds(object *repograph.Object, guard repograph.Annotation) bool {
	value := object.Manifest.Annotations[guard.Key]
	return value == fix.AnnotationValue(guard.Key, value, guard.Value)
}

// Explain says why no patch helps a move, and what will.
func Explain(fate *repograph.Fate) string {
	why := "no annotation can save it"
	if fate.NeedsGuard() {
		why = "its guard can't be written without changing other objects, or its manifest is not in this repository"
	}
	return fmt.Sprintf("%s: %s; by hand: %s", fate.Object.ID.Title(), why, cmp.Or(fate.Remedy, fate.First().Remedy, "keep its owner's name"))
}
