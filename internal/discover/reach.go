package discover

import (
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// exclusion is how surely one entry shows that another is no root.
type exclusion int

const (
	notExcluded exclusion = iota
	// leavesOut means that the other's file lies among those that it applies, so it was left out on purpose.
	leavesOut
	applies
)

type entrySet map[*entry]bool

func addTo(index map[string]entrySet, key string, e *entry) {
	if index[key] == nil {
		index[key] = entrySet{}
	}
	index[key][e] = true
}

// reachIndex tells which walked entries read a file, and in which directories they choose what to apply.
type reachIndex struct {
	readers map[string]entrySet
	// sameDir is for the files directly in a directory, and subtree for all files under it.
	// siblingDirs is for its subdirectories, and counts only against an entry that applies no other owner.
	sameDir, subtree, siblingDirs map[string]entrySet
}

func newReachIndex() reachIndex {
	return reachIndex{map[string]entrySet{}, map[string]entrySet{}, map[string]entrySet{}, map[string]entrySet{}}
}

func (r reachIndex) add(e *entry) {
	if e.chart == "" {
		r.addOverlay(e)
	}
	for _, owner := range e.graph.Owners {
		if isStandIn(owner, e) {
			continue
		}
		isParent := appliesOwners(owner)
		e.hasChildren = e.hasChildren || isParent
		for _, input := range owner.Inputs {
			addTo(r.readers, input, e)
			if dir := path.Dir(input); isParent {
				addTo(r.subtree, dir, e)
				r.addSiblings(input, isGenerated(owner), e)
			} else if source.IsKustomization(input) {
				addTo(r.sameDir, dir, e)
			}
		}
		if len(owner.Objects) == 0 && !owner.Complete() {
			for _, dir := range owner.Paths { // what lies there would be its children, if it could be rendered
				addTo(r.subtree, dir, e)
			}
		}
	}
}

// addOverlay records the choices of an overlay that is applied by hand, which is the parent of the roots that it lists.
func (r reachIndex) addOverlay(e *entry) {
	for _, input := range e.inputs {
		addTo(r.sameDir, path.Dir(input), e)
	}
	for _, root := range e.roots {
		if file := root.Manifest.Origin.Path; len(e.inputs) > 0 && path.Dir(file) != path.Dir(e.file) {
			r.addSiblings(file, false, e)
		}
	}
}

// addSiblings records that an entry chooses among the siblings of a file's directory, if a list names that
// directory. A source that is simply one directory has no say in what lies beside it.
func (r reachIndex) addSiblings(file string, isOneOfMany bool, e *entry) {
	dir := path.Dir(file)
	isListedFromOutside := func(name string) bool {
		return slices.ContainsFunc(e.rev.Overlays().ListersOf(name), func(list string) bool { return path.Dir(list) != dir })
	}
	if isOneOfMany || isListedFromOutside(dir) || isListedFromOutside(file) {
		addTo(r.siblingDirs, path.Dir(dir), e)
	}
}

// isGenerated reports whether an owner is one of many that an ApplicationSet or a chart makes from a list.
func isGenerated(owner *repograph.Owner) bool {
	return owner.Author() != owner || owner.Parent() != nil && owner.Parent().Chart != ""
}

// isStandIn reports whether an owner only stands for something whose settings are not in git, and so shows nothing.
func isStandIn(owner *repograph.Owner, e *entry) bool {
	if e.Basis != controller.Unreferenced || len(owner.Objects) > 0 {
		return false
	}
	return owner.Assumed || e.chart != "" && owner.Parent() == nil &&
		slices.ContainsFunc(owner.Gaps, func(gap repograph.Gap) bool { return gap.Kind == repograph.GapOutsideGit })
}

// appliesOwners reports whether an owner applies other owners of its own engine from files, as an app of apps does.
func appliesOwners(owner *repograph.Owner) bool {
	return owner.ID.GroupKind() != repograph.ApplicationSet && slices.ContainsFunc(owner.Objects, func(object *repograph.Object) bool {
		kind := object.ID.GroupKind()
		return object.Owns != nil && object.Owns != owner.Root() && kind != repograph.HelmRelease && object.Owns.Engine == owner.Engine
	})
}

// possibleParents returns the entries that choose what to apply in the place where an entry lies.
// Only an owner that is merely written there can be left out in this way.
func (r reachIndex) possibleParents(e *entry) []entrySet {
	if e.Basis != controller.Unreferenced && e.Basis != controller.BesideRoot {
		return nil
	}
	dir := path.Dir(e.file)
	var sets []entrySet
	if !source.IsKustomization(e.file) {
		sets = append(sets, r.sameDir[dir])
	}
	isLeaf := e.chart == "" && !e.hasChildren
	for ; dir != "."; dir = path.Dir(dir) {
		sets = append(sets, r.subtree[dir])
		if parent := path.Dir(dir); isLeaf && parent != "." {
			sets = append(sets, r.siblingDirs[parent])
		}
	}
	return sets
}

func (r reachIndex) excludes(parent, child *entry) exclusion {
	switch {
	case r.readers[child.file][parent]:
		return applies
	case parent.engine == child.engine && slices.ContainsFunc(r.possibleParents(child), func(set entrySet) bool { return set[parent] }):
		return leavesOut
	}
	return notExcluded
}

// excludedBy returns the entry that applies e or leaves it out, so that e is not a root, or nil.
// Of two that apply each other, the one with the better evidence wins.
func (r reachIndex) excludedBy(e *entry) (first *entry, strongest exclusion) {
	for _, set := range append(r.possibleParents(e), r.readers[e.file]) {
		for other := range set {
			if other == e || len(other.roots) == 0 {
				continue
			}
			theirs := r.excludes(other, e)
			wins := theirs > r.excludes(e, other) || theirs == applies && other.order < e.order
			if wins && (theirs > strongest || theirs == strongest && other.order < first.order) {
				first, strongest = other, theirs
			}
		}
	}
	return first, strongest
}
