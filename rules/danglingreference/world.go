package danglingreference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// world tells what else may make a target. It indexes a graph only once a reference dangles.
type world struct {
	*lint.Pass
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
	// blurred holds the types of which an object has a name that is not known.
	blurred map[repograph.GroupKind]bool
	// operatorMade holds the namespaces and names of the Secrets and ConfigMaps that an operator may make.
	operatorMade map[[2]string]bool
	// bootstrapped holds what the roots name, which exists before anything is applied.
	bootstrapped map[repograph.ID]bool
	// keptInGit holds the types for which some reference finds its target.
	keptInGit map[repograph.GroupKind]bool
	// blind is set when an owner that may apply anything can't be rendered, and newlyBlind when base could.
	blind, newlyBlind bool
	// gapped and newlyGapped also count charts and remote bases, which hold workloads.
	gapped, newlyGapped bool
	failed              bool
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
			blurred: map[repograph.GroupKind]bool{}, operatorMade: map[[2]string]bool{},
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
	c.gapped, c.newlyGapped = true, c.newlyGapped || isNew
	if !isChart && len(owner.Objects) == 0 {
		c.blind, c.newlyBlind, c.failed = true, c.newlyBlind || isNew, c.failed || owner.Failure != nil
	}
}

var (
	// makerKind matches the types whose operators make or copy Secrets and ConfigMaps.
	makerKind  = regexp.MustCompile(`.Secret|Secret.|Policy$|^(Certificate|Bundle|OnePasswordItem|Terraform|ObjectBucketClaim|Password)$`)
	jsonName   = regexp.MustCompile(`"([a-z0-9][a-z0-9.-]*)"[,}\]]`)
	copierMark = regexp.MustCompile(`reflector|replicat|kubed\.`)
)

func (c *cluster) addObject(base *repograph.Graph, object *repograph.Object) {
	id := object.ID
	c.byName[id.Name] = append(c.byName[id.Name], object)
	c.lookalikes[outline(id)] = append(c.lookalikes[outline(id)], object)
	if base.Object(id) == nil {
		c.added[placeOf(id)] = append(c.added[placeOf(id)], id)
	}
	if id.Unresolved() {
		c.blurred[id.GroupKind()] = true
	}
	if isConfig(id) {
		for key := range object.Manifest.Annotations {
			if copierMark.MatchString(key) {
				c.operatorMade[[2]string{"", id.Name}] = true
			}
		}
	} else if id.Group != "" && !strings.Contains(id.Kind, "NetworkPolicy") && makerKind.MatchString(id.Kind) {
		for _, name := range jsonName.FindAllSubmatch(object.Manifest.JSON, -1) {
			c.operatorMade[[2]string{id.Namespace, string(name[1])}] = true
		}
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
	case isConfig(target) && (c.operatorMade[[2]string{target.Namespace, target.Name}] || c.operatorMade[[2]string{"", target.Name}]):
		return true
	case c.bootstrapped[target] && len(w.Change.Base.Copies(target)) == 0:
		return true
	}
	return c.blurred[target.GroupKind()] && slices.ContainsFunc(w.Graph.OfKind(target.Cluster, target.GroupKind()), func(o *repograph.Object) bool {
		return o.ID.Unresolved() && mayBe(o.ID.Name, target.Name) && mayBe(o.ID.Namespace, target.Namespace)
	})
}

// mayBe reports whether a name that may hold variables can turn out as another.
func mayBe(written, name string) bool {
	prefix, rest, hasVariable := strings.Cut(written, "${")
	if !hasVariable {
		return written == name
	}
	return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, rest[strings.LastIndexByte(rest, '}')+1:])
}

// oftenOutsideGit reports whether a target of which git shows no trace is likely to exist all the same.
func (w *world) oftenOutsideGit(ref dangling) bool {
	c, kind := w.cluster(ref), ref.Target.GroupKind()
	switch {
	case c.blind || kind == repograph.Secret:
		return true
	case ref.Role == repograph.HealthCheck:
		return c.gapped || ref.Target.Namespace == "kube-system" ||
			slices.ContainsFunc(ref.from.Objects, func(o *repograph.Object) bool { return o.Owns == nil && isCustom(o.ID) })
	case ref.Role == repograph.DependsOn:
		return kind != ref.from.ID.GroupKind()
	}
	return !c.keptInGit[kind]
}

func isCustom(id repograph.ID) bool {
	return strings.Contains(id.Group, ".") && !strings.HasSuffix(id.Group, ".k8s.io")
}

// mayHaveMoved reports whether the change also adds a part that can't be rendered and may hold a target.
func (w *world) mayHaveMoved(ref dangling) bool {
	c := w.cluster(ref)
	return c.newlyBlind || ref.Role == repograph.HealthCheck && c.newlyGapped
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
