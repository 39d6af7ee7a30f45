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
	// keptInGit holds the types for which some reference finds its target.
	keptInGit map[repograph.GroupKind]bool
	// hasUnrenderedOwner is set when an owner that may apply anything can't be rendered, and hasNewUnrenderedOwner when base could.
	hasUnrenderedOwner, hasNewUnrenderedOwner bool
	// hasPartialOwner and hasNewPartialOwner also count charts and remote bases, which hold workloads.
	hasPartialOwner, hasNewPartialOwner bool
	failed                              bool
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
		} else if len(pass.Graph.Copies(reference.Target)) > 0 {
			c.keptInGit[reference.Target.GroupKind()] = true
		}
	}
	if owner.Complete() {
		return
	}
	before := pass.Change.Base.Owner(owner.ID)
	isNew := before == nil || before.Failure == nil && (owner.Failure != nil || len(owner.Gaps) > len(before.Gaps))
	isChart := owner.ID.GroupKind() == repograph.HelmRelease ||
		slices.ContainsFunc(owner.Gaps, func(gap repograph.Gap) bool { return gap.Remote != nil && gap.Remote.Kind == repograph.RemoteChart })
	c.hasPartialOwner, c.hasNewPartialOwner = true, c.hasNewPartialOwner || isNew
	if !isChart && len(owner.Objects) == 0 {
		c.hasUnrenderedOwner, c.hasNewUnrenderedOwner, c.failed = true, c.hasNewUnrenderedOwner || isNew, c.failed || owner.Failure != nil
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
	case c.hasUnrenderedOwner || kind == repograph.Secret:
		return true
	case ref.Role == repograph.HealthCheck:
		return c.hasPartialOwner || ref.Target.Namespace == "kube-system" ||
			slices.ContainsFunc(ref.from.Objects, func(o *repograph.Object) bool { return o.Owns == nil && refs.IsCustom(o.ID.GroupKind()) })
	case ref.Role == repograph.DependsOn:
		return kind != ref.from.ID.GroupKind()
	}
	return !c.keptInGit[kind]
}

// mayHaveMoved reports whether the change also adds a part that can't be rendered and may hold a target.
func (w *world) mayHaveMoved(ref dangling) bool {
	c := w.cluster(ref)
	return c.hasNewUnrenderedOwner || ref.Role == repograph.HealthCheck && c.hasNewPartialOwner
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
