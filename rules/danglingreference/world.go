package danglingreference

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// world tells what else may make a target. It indexes a graph only once a reference dangles.
type world struct {
	*lint.Pass
	index    *refs.Index
	clusters map[string]*cluster
	fates    map[repograph.ID]repograph.Outcome
}

// cluster is what is known, and not known, of one cluster.
type cluster struct {
	byName  map[string][]*repograph.Object
	written map[repograph.GroupKind]map[string][]*repograph.Object
	// lookalikes is keyed by outline, and added, the objects that base lacks, by placeOf.
	lookalikes map[repograph.ID][]*repograph.Object
	added      map[repograph.ID][]repograph.ID
	// bootstrapped holds what the roots name, which exists before anything is applied.
	bootstrapped map[repograph.ID]bool
	// hasUnseenOwner is set where a root waits for an owner that no known owner applies. That one may apply anything.
	hasUnseenOwner bool
	// keptInGit holds the types for which some reference finds its target.
	keptInGit map[repograph.GroupKind]bool
}

func (w *world) cluster(ref dangling) *cluster {
	if w.clusters == nil {
		w.clusters = map[string]*cluster{}
		for _, owner := range w.Graph.Owners {
			w.named(owner.ID.Cluster).addOwner(w.Pass, owner)
			if owner.Parent() == nil && len(w.Graph.Copies(owner.ID)) == 0 {
				w.named(owner.ID.Cluster).addObject(w.Change.Base, owner.Object)
			}
		}
		for object := range w.Graph.Objects() {
			w.named(object.ID.Cluster).addObject(w.Change.Base, object)
		}
	}
	return w.named(ref.Target.Cluster)
}

func (w *world) named(name string) *cluster {
	if w.clusters[name] == nil {
		w.clusters[name] = &cluster{
			byName: map[string][]*repograph.Object{}, written: map[repograph.GroupKind]map[string][]*repograph.Object{},
			lookalikes: map[repograph.ID][]*repograph.Object{}, added: map[repograph.ID][]repograph.ID{},
			bootstrapped: map[repograph.ID]bool{}, keptInGit: map[repograph.GroupKind]bool{},
		}
	}
	return w.clusters[name]
}

func (c *cluster) addOwner(pass *lint.Pass, owner *repograph.Owner) {
	for _, reference := range owner.References {
		if owner.Parent() == nil {
			c.bootstrapped[reference.Target] = true
			c.hasUnseenOwner = c.hasUnseenOwner || reference.Role == repograph.DependsOn && pass.Graph.Owner(reference.Target) == nil
		} else if len(pass.Graph.Copies(reference.Target)) > 0 {
			c.keptInGit[reference.Target.GroupKind()] = true
		}
	}
}

func (c *cluster) addObject(base *repograph.Graph, object *repograph.Object) {
	id := object.ID
	c.byName[id.Name] = append(c.byName[id.Name], object)
	c.lookalikes[outline(id)] = append(c.lookalikes[outline(id)], object)
	if base.Object(id) == nil {
		c.added[placeOf(id)] = append(c.added[placeOf(id)], id)
	}
}

func placeOf(id repograph.ID) repograph.ID {
	id.Name = ""
	return id
}

func isConfig(id repograph.ID) bool {
	return id.GroupKind() == repograph.Secret || id.GroupKind() == repograph.ConfigMap
}

// madeUnseen reports whether git shows that something other than an owner makes a target.
func (w *world) madeUnseen(ref dangling) bool {
	c, target := w.cluster(ref), ref.Target
	switch {
	case ref.Role == repograph.Project && target.Name == "default":
		return true
	case c.bootstrapped[target] && len(w.Change.Base.Copies(target)) == 0:
		return true
	}
	return w.index.Exists(target)
}

// oftenOutsideGit reports whether a target of which git shows no trace is likely to exist all the same.
func (w *world) oftenOutsideGit(ref dangling) bool {
	c, kind := w.cluster(ref), ref.Target.GroupKind()
	switch {
	case w.mayExist(ref) || c.hasUnseenOwner || kind == repograph.Secret:
		return true
	case ref.Role == repograph.HealthCheck:
		return ref.Target.Namespace == "kube-system" ||
			slices.ContainsFunc(ref.from.Objects, func(o *repograph.Object) bool { return o.Owns == nil && refs.IsCustom(o.ID.GroupKind()) })
	case ref.Role == repograph.DependsOn:
		return kind != ref.from.ID.GroupKind()
	}
	return !c.keptInGit[kind]
}

// leftBehind returns the namesake of a target that the referrer used at base, from another namespace. Whatever
// made that one outside git is not known to make one in the new namespace too.
func (w *world) leftBehind(ref dangling) (repograph.ID, bool) {
	if w.Change.Base.Owner(ref.from.ID) != nil || ref.Target.Namespace != ref.from.ID.Namespace || len(w.index.UnseenMakers(ref.Target)) > 0 {
		return repograph.ID{}, false
	}
	var old repograph.ID
	for _, before := range w.Change.Base.Owners {
		isPredecessor := placeless(before.ID) == placeless(ref.from.ID) || len(before.Paths) > 0 && slices.Equal(before.Paths, ref.from.Paths)
		for _, reference := range before.References {
			if reference.Target == ref.Target {
				return repograph.ID{}, false // base relied on it too
			}
			if isPredecessor && placeless(reference.Target) == placeless(ref.Target) && !w.Graph.Owner(before.ID).InGit() {
				old = reference.Target
			}
		}
	}
	return old, old.Name != ""
}

func placeless(id repograph.ID) repograph.ID {
	id.Namespace = ""
	return id
}

// mayExist reports whether a part that can't be rendered may hold a target.
func (w *world) mayExist(ref dangling) bool {
	return w.Graph.Lookup(ref.Target).Presence == repograph.MayExist
}

// mayBeAnywhere reports whether that part could hold anything. Only such a part outweighs a namesake of the target.
func (w *world) mayBeAnywhere(ref dangling) bool {
	return slices.ContainsFunc(w.Graph.Lookup(ref.Target).Why, func(hider repograph.Hider) bool { return hider.Kinds == repograph.AnyKind })
}

// mayHaveMoved reports whether the change itself adds such a part.
func (w *world) mayHaveMoved(ref dangling) bool {
	return slices.ContainsFunc(w.Graph.Lookup(ref.Target).Why, func(hider repograph.Hider) bool {
		before := w.Change.Base.Owner(hider.Owner.ID)
		return before == nil || before.Failure == nil && hider.Owner.MayHide(before, ref.Target)
	})
}

// isBehindFailure reports whether a build that fails may hold a target.
func (w *world) isBehindFailure(ref dangling) bool {
	return slices.ContainsFunc(w.Graph.Lookup(ref.Target).Why, func(hider repograph.Hider) bool { return hider.Owner.Failure != nil })
}

func (w *world) outcome(object *repograph.Object) (outcome repograph.Outcome, known bool) {
	if w.fates == nil {
		w.fates = map[repograph.ID]repograph.Outcome{}
		for _, fate := range w.Change.Fates {
			w.fates[fate.Object.ID] = fate.Outcome
		}
	}
	outcome, known = w.fates[object.ID]
	return outcome, known
}
