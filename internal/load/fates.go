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
	// renderAtHead renders a base owner on the head files, and renderAtBase a head owner on the base files.
	renderAtHead, renderAtBase func(*repograph.Owner) *repograph.Owner
	// renderEarly is renderAtBase, also where what is live is older than the base files.
	renderEarly func(*repograph.Owner) *repograph.Owner
	// renderInHead is renderAtHead in the cluster as head has it.
	renderInHead func(*repograph.Owner) *repograph.Owner
	// delays has the owners that do not run head yet, and waiting the losses that come only once they do.
	delays  map[repograph.ID]delay
	waiting map[*repograph.Fate]repograph.Assumption
	// gone has the owners of base that were deleted before head was written. It is empty unless base is an earlier commit.
	gone map[repograph.ID]bool
}

func (l *Loader) newDecider(ctx context.Context, change *repograph.Change, base, head *side) *decider {
	d := &decider{
		Loader: l, change: change, pending: slices.Clone(change.Base.Owners),
		fates: map[repograph.ID]*repograph.Fate{}, stale: map[*repograph.Owner]func() *controller.Rendering{},
		members:      sync.OnceValue(func() map[repograph.ID][]*repograph.Object { return byNamespace(change.Base) }),
		headClusters: map[string]bool{},
		renderAtHead: func(owner *repograph.Owner) *repograph.Owner {
			return head.RenderStale(ctx, owner, change.Base)
		},
		renderInHead: func(owner *repograph.Owner) *repograph.Owner {
			return head.RenderStale(ctx, owner, change.Head)
		},
		renderAtBase: func(owner *repograph.Owner) *repograph.Owner {
			return base.RenderStale(ctx, owner, change.Head)
		},
		renderEarly: func(owner *repograph.Owner) *repograph.Owner {
			return base.RenderFiles(ctx, owner, change.Head)
		},
		waiting: map[*repograph.Fate]repograph.Assumption{},
	}
	for _, root := range head.layout.Roots {
		d.headClusters[root.Cluster] = true
	}
	return d
}

func (l *Loader) decideFates(ctx context.Context, change *repograph.Change, base, head *side) {
	d := l.newDecider(ctx, change, base, head)
	d.findDelays()
	d.decidePending()
	d.decideTakenObjects()
	d.spareTakenByLeftovers()
	d.decideRefusals()
	d.decidePending()
	d.markStuck()
	d.markFailingStays()
	d.reconcilePostponed()
	d.markControllers()
	change.Fates, change.Stalled = append(change.Fates, d.claimFates()...), d.findStalled()
}

func (d *decider) decidePending() {
	for ; len(d.pending) > 0; d.pending = d.pending[1:] {
		d.decideOwner(d.pending[0])
	}
	d.change.Fates = d.order.Where(func(f *repograph.Fate) bool { return d.fates[f.Object.ID] == f })
}

// record keeps a fate unless the object has a worse one. Until is what it waits for, if anything.
func (d *decider) record(fate *repograph.Fate, until repograph.Assumption) {
	if fate == nil {
		return
	}
	if until = cmp.Or(until, d.waiting[fate.Cause]); until.Message != "" {
		d.waiting[fate] = until
	}
	fate.RestsOn = cmp.Or(until, fate.RestsOn)
	if fate.Cause != nil {
		fate.RestsOn = cmp.Or(fate.RestsOn, fate.Cause.RestsOn)
	}
	if recalled := fate.Object.Recalled; recalled != nil && fate.Outcome.Lost() {
		fate.Why = append(fate.Why, repograph.Evidence{Message: recalled.Why, At: fate.Object.Ref("metadata.name")})
		fate.Guard, fate.Remedy, fate.RestsOn = repograph.Annotation{}, recalled.Remedy, cmp.Or(fate.RestsOn, recalled.Doubt)
	}
	id := fate.Object.ID
	if known := d.fates[id]; known != nil {
		// An object that its Namespace takes along may need a guard against its own owner too.
		guard := cmp.Or(known.Guard, fate.Guard)
		if known.Guard, fate.Guard = guard, guard; !isWorse(fate, known) {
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

// isWorse compares two fates of one object. A loss that rests on nothing beats any that does.
func isWorse(fate, than *repograph.Fate) bool {
	isSure := func(f *repograph.Fate) bool { return f.Outcome.Lost() && f.RestsOn.Message == "" }
	if isSure(fate) != isSure(than) {
		return isSure(fate)
	}
	if fate.Outcome == than.Outcome {
		return fate.IsCertain() && !than.IsCertain()
	}
	return fate.Outcome > than.Outcome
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
		fate := &repograph.Fate{Object: object, Next: d.next(object), Cause: cause}
		fate.SetLost(true)
		d.record(fate, repograph.Assumption{})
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
