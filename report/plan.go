package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Plan is what merging a change does to each cluster.
type Plan struct {
	change *repograph.Change
	steps  []*step
	gaps   []lint.Gap
	name   func(repograph.ID) string
}

// action is what happens to an object. A plan shows them in this order, the gravest first.
type action int

const (
	remove action = iota
	replace
	orphan
	move
	update
	create
	unknown
)

// step is what happens to one object.
type step struct {
	action action
	id     repograph.ID
	// before and after are the object at base and at head. Either may be nil.
	before, after *repograph.Object
	// fate is nil where the object is only created or updated.
	fate *repograph.Fate
	// cause is the step that brings this one about.
	cause *step
}

// NewPlan works out the plan of a change.
func NewPlan(change *repograph.Change) *Plan {
	p := &Plan{change: change, name: change.Namer(), gaps: lint.Check(lint.Input{Change: change}).Gaps}
	p.addFailures()
	byID := map[repograph.ID]*step{}
	add := func(s *step) {
		if byID[s.id] == nil {
			byID[s.id] = s
			p.steps = append(p.steps, s)
		}
	}
	// An object that two owners apply can have two fates, and the worse one counts.
	fates := slices.Clone(change.Fates)
	slices.SortStableFunc(fates, func(a, b *repograph.Fate) int { return cmp.Compare(b.Outcome, a.Outcome) })
	for _, fate := range fates {
		s := &step{id: fate.Object.ID, before: fate.Object, after: fate.Next, fate: fate}
		if s.decide() {
			add(s)
		}
	}
	for before, after := range change.Updates() {
		add(&step{action: update, id: after.ID, before: before, after: after})
	}
	for after := range change.Head.Objects() {
		if change.Base.Object(after.ID) == nil {
			add(&step{action: arrival(change.Base, after), id: after.ID, after: after})
		}
	}
	for _, s := range p.steps {
		s.link(byID)
	}
	slices.SortFunc(p.steps, func(a, b *step) int {
		return cmp.Or(cmp.Compare(a.id.Cluster, b.id.Cluster), cmp.Compare(a.action, b.action), a.id.Compare(b.id))
	})
	return p
}

// decide sets the action that a fate stands for, and reports whether there is one.
func (s *step) decide() bool {
	switch outcome := s.fate.Outcome; {
	case outcome == repograph.Deleted || outcome == repograph.Stuck:
		s.action = remove
	case outcome.Lost():
		s.action = replace
	case outcome == repograph.Orphaned:
		s.action = orphan
	case s.moves():
		s.action = move
	case outcome == repograph.Unknown && s.after == nil:
		s.action = unknown
	default:
		return false
	}
	return true
}

func (s *step) moves() bool {
	from, to := ownerOf(s.before), ownerOf(s.after)
	return from != nil && to != nil && from.ID != to.ID
}

func ownerOf(object *repograph.Object) *repograph.Owner {
	if object == nil {
		return nil
	}
	return object.Owner
}

// arrival tells a new object from one that a gap or a failed render may have hidden at base.
func arrival(base *repograph.Graph, object *repograph.Object) action {
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		if earlier := base.Owner(owner.ID); earlier != nil {
			if earlier.Failure != nil || len(earlier.Gaps) > len(owner.Gaps) {
				return unknown
			}
			break
		}
	}
	return create
}

func (s *step) link(byID map[repograph.ID]*step) {
	var cause *step
	switch {
	case s.fate != nil && s.fate.Cause != nil:
		cause = byID[s.fate.Cause.Object.ID]
	case s.action == create:
		if owner := byID[s.after.Owner.ID]; owner != nil && owner.action == create {
			cause = owner
		}
	case s.action <= orphan && s.before.Owner != nil:
		if owner := byID[s.before.Owner.ID]; owner != nil && owner.action <= orphan {
			cause = owner
		}
	}
	for above := cause; above != nil; above = above.cause {
		if above == s { // an owner that applies itself, or the Namespace that it lives in
			return
		}
	}
	s.cause = cause
}

func (p *Plan) empty() bool { return len(p.steps) == 0 }

// Write writes the plan as Text, Markdown or JSON.
func (p *Plan) Write(w io.Writer, format Format, options Options) error {
	switch format {
	case Text:
		return emit(w, p.text(options.Color))
	case Markdown:
		return emit(w, p.markdown())
	case JSON:
		return emitJSON(w, p.json())
	default:
		return fmt.Errorf("a plan has no format %q: use text, markdown or json", format)
	}
}

// addFailures counts a failed render as a gap. A check reports it as a finding, but a plan has none.
func (p *Plan) addFailures() {
	effects := sync.OnceValue(func() map[repograph.ID]affected.Effect { return affected.Owners(p.change) })
	for _, owner := range p.change.Head.Owners {
		if owner.Failure != nil {
			_, touched := effects()[owner.ID]
			p.gaps = append(p.gaps, lint.Gap{
				Owner: p.name(owner.ID), Reason: "its build fails: " + owner.Failure.Message,
				Clusters: []string{owner.ID.Cluster}, Touched: touched,
			})
		}
	}
}
