package mention

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (f *finder) findLostOwners() {
	f.lostOwners = map[repograph.ID][]*repograph.Owner{}
	for _, owner := range f.Change.Base.Owners {
		id := owner.ID
		// Bootstrapping makes flux-system, whether or not git holds its manifest.
		if f.Change.Head.Object(id) != nil || owner.Assumed || id.Name == "flux-system" || !slices.Contains(ownerKinds, id.GroupKind()) {
			continue
		}
		if f.headHas(id.GroupKind(), id.Namespace, id.Name) || !f.isDropped(owner) {
			continue
		}
		if next, _ := f.successor(owner); next.Name != "" || !f.mayHide(id, f.Change.Base) {
			key := id.GroupKind().Named("", "", id.Name)
			f.lostOwners[key] = append(f.lostOwners[key], owner)
		}
	}
}

// headHas reports whether any cluster has an owner that can go by a name. An empty namespace is any.
func (f *finder) headHas(kind repograph.GroupKind, namespace, name string) bool {
	if f.headOwners == nil {
		f.headOwners = map[repograph.GroupKind][]repograph.ID{}
		for _, owner := range f.Change.Head.Owners {
			f.headOwners[owner.ID.GroupKind()] = append(f.headOwners[owner.ID.GroupKind()], owner.ID)
		}
	}
	return slices.ContainsFunc(f.headOwners[kind], func(id repograph.ID) bool {
		return unknown.MayEqual(id.Name, name) && (namespace == "" || id.Namespace == "" || unknown.MayEqual(id.Namespace, namespace))
	})
}

// isDropped reports whether the nearest ancestor that survives certainly renders an owner no more.
func (f *finder) isDropped(owner *repograph.Owner) bool {
	for child := owner; child.Parent() != nil; child = child.Parent() {
		if later := f.Change.Head.Owner(child.Parent().ID); later != nil {
			return controller.NewRendering(child.Parent(), later).Drops(child.ID)
		}
	}
	// Its root is gone, which may only mean that head's was not found.
	return !f.isDeclared(owner.ID.GroupKind(), owner.ID.Name)
}

// isDeclared reports whether a file of head spells out an owner, rendered or not.
func (f *finder) isDeclared(kind repograph.GroupKind, name string) bool {
	for _, file := range f.Head.Files() {
		if formatOf(file) != yamlFormat {
			continue
		}
		if content := f.files.open(file.Path).content; strings.Contains(content, name) && slices.ContainsFunc(declaredOwners(content),
			func(id repograph.ID) bool { return id.GroupKind() == kind && id.Name == name }) {
			return true
		}
	}
	return false
}

// mayHide reports whether a part of head that can't be rendered, and that an earlier graph did not
// have, may hold an owner.
func (f *finder) mayHide(id repograph.ID, earlier *repograph.Graph) bool {
	kind, partial := id.GroupKind(), false
	for _, owner := range f.Change.Head.Owners {
		if owner.Complete() || (owner.Engine == repograph.ArgoCD) != (kind == application) || owner.ID.GroupKind() == repograph.HelmRelease {
			continue
		}
		before := earlier.Owner(owner.ID)
		if before != nil && !before.Complete() && before.Object.Manifest.Equal(owner.Object.Manifest) && (owner.Failure == nil || before.Failure != nil) {
			continue
		}
		// What an owner made from a template, or did make, no file needs to spell out.
		makesOwners := !slices.Contains(ownerKinds, owner.ID.GroupKind()) ||
			before != nil && slices.ContainsFunc(before.Objects, func(object *repograph.Object) bool { return object.ID.GroupKind() == kind })
		// Charts and remote bases add to an application. They are not where a repository's owners move to.
		if makesOwners || len(owner.Objects) == 0 && slices.ContainsFunc(owner.Gaps, func(gap repograph.Gap) bool {
			return gap.Remote == nil || gap.Remote.Kind != repograph.RemoteChart
		}) {
			return true
		}
		partial = true
	}
	return partial && f.isDeclared(kind, id.Name)
}

// isInstanceInUse reports whether something other than an Application gives objects an instance label, as Helm does.
func (f *finder) isInstanceInUse(name string) bool {
	for object := range f.Change.Head.Objects() {
		if object.Manifest.Labels[instanceLabel] == name || object.ID.GroupKind() == repograph.HelmRelease && object.ID.Name == name ||
			object.Owns != nil && bytes.Contains(object.Manifest.JSON, []byte(`"releaseName":"`+name+`"`)) {
			return true
		}
	}
	return false
}

// successor finds the owner that takes a lost one's place. It is certain if it is new and
// has all of the lost one's objects, or the same spec.
func (f *finder) successor(lost *repograph.Owner) (id repograph.ID, certain bool) {
	base, head := f.Change.Base, f.Change.Head
	heirs, moved := map[repograph.ID]bool{}, 0
	for _, object := range lost.Objects {
		if next := head.Object(object.ID); next != nil && next.Owner != nil && next.Owner.ID.GroupKind() == lost.ID.GroupKind() {
			id, moved = next.Owner.ID, moved+1
			heirs[id] = true
		}
	}
	if len(heirs) == 1 && moved*2 > len(lost.Objects) {
		return id, moved == len(lost.Objects) && base.Owner(id) == nil
	}
	var twins []repograph.ID
	for _, owner := range head.Owners {
		if owner.ID.GroupKind() != lost.ID.GroupKind() || owner.ID.Cluster != lost.ID.Cluster || base.Owner(owner.ID) != nil {
			continue
		}
		if owner.ID.Name == lost.ID.Name || bytes.Equal(specOf(owner), specOf(lost)) {
			twins = append(twins, owner.ID)
		}
	}
	if len(twins) == 1 {
		return twins[0], true
	}
	return repograph.ID{}, false
}

func specOf(owner *repograph.Owner) []byte {
	return *manifest.Spec[json.RawMessage](owner.Object.Manifest)
}
