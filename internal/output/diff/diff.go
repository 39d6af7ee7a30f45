// Package diff works out what a change does to each rendered object, and writes it as a diff or as
// a plan. Both come from the same steps, so they always agree.
package diff

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Options choose what a diff shows. The zero value shows everything, folded.
type Options struct {
	// Full shows each object on its own, with every edit, as hunks that apply to its render.
	Full bool
	// Ignore holds more fields whose edits are folded, such as metadata.labels[example.com/build].
	Ignore []string
	// Cluster, if set, keeps only the objects of one cluster.
	Cluster string
	// Owner, if set, keeps only the owners that it accepts and all that is below them.
	Owner func(repograph.ID) bool
}

// Diff is what a change does to each object.
type Diff struct {
	options Options
	change  *repograph.Change
	// between holds the two clusters that are compared, unless two revisions are.
	between []string
	steps   []*step
	ignored []pattern
	name    func(repograph.ID) string
}

// New compares base with head.
func New(change *repograph.Change, options Options) *Diff {
	d := &Diff{options: options, change: change, name: change.Namer()}
	d.finish(stepsOf(change))
	return d
}

// finish keeps the selected steps, and compares their manifests.
func (d *Diff) finish(steps []*step) {
	d.ignored = each(d.options.Ignore, parsePattern)
	d.steps = slices.DeleteFunc(steps, func(s *step) bool { return !d.selects(s.before) && !d.selects(s.after) })
	slices.SortStableFunc(d.steps, func(a, b *step) int {
		return cmp.Or(cmp.Compare(a.id.Cluster, b.id.Cluster), cmp.Compare(a.action, b.action), a.id.Compare(b.id))
	})
	if len(d.steps) == 0 {
		return
	}
	masker := mask.New(d.change.Base, d.change.Head)
	for _, s := range d.steps {
		masker.Learn(s.old())
		masker.Learn(s.after)
	}
	c := comparer{masker: masker, exact: d.options.Full, known: map[documentPair]*comparison{}}
	for _, s := range d.steps {
		s.compare = c.lazily(s.old(), s.after)
	}
}

// selects reports whether the options keep an object, which may be nil.
func (d *Diff) selects(object *repograph.Object) bool {
	if object == nil || d.options.Cluster != "" && object.ID.Cluster != d.options.Cluster {
		return false
	}
	return d.isBelowSelectedOwner(object)
}

func (d *Diff) isBelowSelectedOwner(object *repograph.Object) bool {
	if d.options.Owner == nil || object.Owns != nil && d.options.Owner(object.ID) {
		return true
	}
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		if d.options.Owner(owner.ID) {
			return true
		}
	}
	return false
}

// Empty reports whether no object that could be rendered differs.
func (d *Diff) Empty() bool { return len(d.steps) == 0 }
