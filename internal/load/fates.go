package load

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// decider works out the fates. A fate only ever gets worse, and each time that it does, what
// depends on the object is decided again.
type decider struct {
	*Loader
	change *repograph.Change
	fates  map[repograph.ID]*repograph.Fate
	// order has every fate ever recorded, so causes come before their effects.
	order   repograph.Fates
	pending []*repograph.Owner
	stale   map[*repograph.Owner]func() *controller.Rendering
	// members returns the base objects of each namespace.
	members func() map[repograph.ID][]*repograph.Object
	// headClusters are those that still have a root.
	headClusters map[string]bool
	// renderAtHead renders a base owner on the head files.
	renderAtHead func(*repograph.Owner) *repograph.Owner
}

func (l *Loader) decideFates(ctx context.Context, change *repograph.Change, head *side) {
	d := &decider{
		Loader: l, change: change, pending: slices.Clone(change.Base.Owners),
		fates: map[repograph.ID]*repograph.Fate{}, stale: map[*repograph.Owner]func() *controller.Rendering{},
		members:      sync.OnceValue(func() map[repograph.ID][]*repograph.Object { return byNamespace(change.Base) }),
		headClusters: map[string]bool{},
		renderAtHead: func(owner *repograph.Owner) *repograph.Owner {
			return head.RenderStale(ctx, owner, change.Base)
		},
	}
	for _, root := range head.layout.Roots {
		d.headClusters[root.Cluster] = true
	}
	d.decidePending()
	d.markStuck()
	d.markControllers()
	change.Fates, change.Stalled = append(change.Fates, d.claimFates()...), d.findStalledRoots()
}

func (d *decider) decidePending() {
	for ; len(d.pending) > 0; d.pending = d.pending[1:] {
		d.decideOwner(d.pending[0])
	}
	d.change.Fates = d.order.Where(func(f *repograph.Fate) bool { return d.fates[f.Object.ID] == f })
}

func (d *decider) decideOwner(owner *repograph.Owner) {
	question := controller.Handover{
		Base: d.change.Base, Head: d.change.Head, Successor: d.change.Head.Owner(owner.ID), Stale: d.staleOf(owner),
	}
	cause := d.fates[owner.ID]
	switch {
	case cause != nil:
		question.OwnerFate = cause.Outcome
	case question.Successor == nil:
		question.OwnerFate = repograph.Orphaned
	}
	if !question.OwnerFate.Lost() {
		cause = nil
	}
	steady := cause == nil && question.Successor != nil && question.Successor.Object.Manifest.Equal(owner.Object.Manifest) &&
		question.Successor.Chart == owner.Chart
	question.Runs = question.Successor != nil && (!steady || !repograph.SameObjects(owner, question.Successor))
	if cause != nil {
		takesObjects := d.takesObjects(owner, cause.Outcome)
		cause.TakesUnknown = takesObjects && !owner.Complete()
		cause.SparesObjects = !takesObjects
	}
	for _, object := range owner.Objects {
		question.Object, question.Next = object, d.next(object, question.Successor)
		neverApplied := d.change.Base.LacksNamespace(object)
		if neverApplied || steady && question.Stays() && (!question.Runs || !mayBeDeletedInPlace(object, question.Next)) {
			continue
		}
		if question.Successor != nil && question.Current == nil {
			question.Current = d.rendering(owner, question.Successor)
		}
		d.record(fateOf(question, d.ask(question), cause))
	}
}

// takesObjects reports whether the deletion of an owner takes an unguarded object along.
func (d *decider) takesObjects(owner *repograph.Owner, outcome repograph.Outcome) bool {
	unknown := controller.NewRendering(&repograph.Owner{}, &repograph.Owner{Failure: &repograph.Failure{}})
	return d.ask(controller.Handover{
		Base: d.change.Base, Head: d.change.Head, OwnerFate: outcome, Stale: func() *controller.Rendering { return unknown },
		Object: &repograph.Object{Manifest: &repograph.Manifest{}, Owner: owner, Revision: repograph.Base},
	}).Action >= controller.Race
}

// mayBeDeletedInPlace reports whether an owner may delete an object that it still renders.
func mayBeDeletedInPlace(before, after *repograph.Object) bool {
	return after.Handling.RecreatedOnRun || after.Handling.OutsideRelease != before.Handling.OutsideRelease || after.Handling.Apply != before.Handling.Apply
}

// isLasting reports whether a gap is one that fetch can't close.
func isLasting(gap repograph.Gap) bool { return gap.Remote == nil }

func (d *decider) ask(question controller.Handover) controller.Verdict {
	owner := question.Object.Owner
	if question.Successor == nil && question.OwnerFate == repograph.Unknown {
		return controller.Verdict{Action: controller.Unknown}
	}
	if !d.headClusters[owner.Root().ID.Cluster] {
		return controller.Verdict{} // a cluster that leaves git is taken to be retired with it
	}
	return d.Controllers.For(owner.ID.GroupKind()).Decide(question)
}

// next finds an object at head, under the same owner if possible.
func (d *decider) next(object *repograph.Object, successor *repograph.Owner) *repograph.Object {
	copies := d.change.Head.Copies(object.ID)
	if i := slices.IndexFunc(copies, func(o *repograph.Object) bool { return o.Owner == successor }); i >= 0 {
		return copies[i]
	}
	if len(copies) > 0 {
		return copies[0]
	}
	return nil
}

func fateOf(question controller.Handover, verdict controller.Verdict, cause *repograph.Fate) *repograph.Fate {
	fate := &repograph.Fate{
		Object: question.Object, Next: question.Next, Why: verdict.Why, Guard: verdict.Guard, Remedy: verdict.Remedy,
		ByOwnRun: verdict.ByOwnRun, Contested: verdict.Contested,
	}
	if verdict.Discards {
		fate.Next = nil
	}
	switch {
	case verdict.Action == controller.Wait:
		fate.Outcome, fate.MayEnd = repograph.Stuck, true
	case verdict.Action >= controller.Race:
		certain := verdict.Action == controller.Delete && (cause == nil || cause.Outcome != repograph.Raced)
		fate.Cause, fate.Outcome = cause, loss(fate.Next, certain)
	case verdict.Action == controller.Unknown, fate.Next == nil && question.Current != nil && !question.Current.Drops(fate.Object.ID):
		fate.Outcome = repograph.Unknown
	case fate.Next == nil:
		fate.Outcome = repograph.Orphaned
	case question.Stays():
		return nil
	}
	return fate
}

func loss(next *repograph.Object, certain bool) repograph.Outcome {
	switch {
	case next == nil:
		return repograph.Deleted
	case certain:
		return repograph.Recreated
	}
	return repograph.Raced
}

func (d *decider) record(fate *repograph.Fate) {
	if fate == nil {
		return
	}
	id := fate.Object.ID
	if known := d.fates[id]; known != nil {
		// An object that its Namespace takes along may need a guard against its own owner too.
		guard := cmp.Or(known.Guard, fate.Guard)
		if known.Guard, fate.Guard = guard, guard; known.Outcome >= fate.Outcome {
			return
		}
	}
	d.fates[id], d.order = fate, append(d.order, fate)
	if owner := d.change.Base.Owner(id); owner != nil {
		d.pending = append(d.pending, owner)
	}
	if fate.Outcome.Lost() {
		d.cascade(fate)
	}
}

// cascade is what Kubernetes itself deletes with a Namespace or a CRD, whatever guards it.
func (d *decider) cascade(cause *repograph.Fate) {
	var reached []*repograph.Object
	switch id := cause.Object.ID; id.GroupKind() {
	case repograph.Namespace:
		reached = d.members()[id]
	case repograph.CRD:
		reached = d.change.Base.OfKind(id.Cluster, manifest.DefinitionOf(cause.Object.Manifest).Kind)
	}
	for _, object := range reached {
		next := d.next(object, d.change.Head.Owner(object.Owner.ID))
		d.record(&repograph.Fate{Object: object, Next: next, Cause: cause, Outcome: loss(next, cause.Outcome != repograph.Raced)})
	}
}

func byNamespace(g *repograph.Graph) map[repograph.ID][]*repograph.Object {
	members := map[repograph.ID][]*repograph.Object{}
	for object := range g.Objects() {
		id := repograph.Namespace.Named(object.ID.Cluster, "", object.ID.Namespace)
		members[id] = append(members[id], object)
	}
	return members
}

// staleOf renders an owner's base manifest on the head files, in the cluster as it is at base.
func (d *decider) staleOf(owner *repograph.Owner) func() *controller.Rendering {
	if d.stale[owner] == nil {
		d.stale[owner] = sync.OnceValue(func() *controller.Rendering {
			return d.rendering(owner, d.renderAtHead(owner))
		})
	}
	return d.stale[owner]
}

func (d *decider) rendering(base, later *repograph.Owner) *controller.Rendering {
	r := controller.NewRendering(base, later)
	if d.cannotApply(later) && !d.cannotApply(base) {
		r.Block()
	}
	return r
}

func (d *decider) cannotApply(owner *repograph.Owner) bool {
	return len(owner.Undefined) > 0 && !owner.Undefined[0].Emptied || slices.ContainsFunc(owner.Objects, d.change.Head.LacksNamespace)
}
