package danglingreference

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxCandidates bounds the searches that compare a name with every other of its type.
const maxCandidates = 1000

// meant gives the object that a reference names by another namespace, kind or earlier name, or nil.
func (w *world) meant(ref dangling) *repograph.Object {
	target := ref.Target
	namesakes := w.cluster(ref).byName[target.Name]
	for _, fits := range []func(*repograph.Object) bool{
		func(o *repograph.Object) bool { return o.ID.GroupKind() == target.GroupKind() },
		func(o *repograph.Object) bool { return o.ID.Namespace == target.Namespace && confusable(ref, o.ID) },
	} {
		if i := slices.IndexFunc(namesakes, func(o *repograph.Object) bool { return fits(o) && ref.mayMean(o) }); i >= 0 {
			return namesakes[i]
		}
	}
	return w.renamed(ref)
}

// mayMean leaves out the referrer itself and what it names elsewhere. A health check is for what
// its owner applies, since a chart or an operator may make a namesake of anything else.
func (ref dangling) mayMean(object *repograph.Object) bool {
	if ref.Role == repograph.HealthCheck {
		return object.Owner == ref.from
	}
	return object.ID != ref.from.ID && !slices.ContainsFunc(ref.from.References, func(r repograph.Reference) bool {
		return r.Target == object.ID && r.Role == ref.Role
	})
}

// confusable reports whether an object's kind is one that people write in place of the target's.
func confusable(ref dangling, id repograph.ID) bool {
	switch ref.Role {
	case repograph.DependsOn:
		return id.GroupKind() == repograph.HelmRelease || id.Kind == "Kustomization"
	case repograph.Values, repograph.Variables:
		return isConfig(id)
	}
	return id.Group == ref.Target.Group && ref.Role != repograph.Project
}

// renamed finds the object that has the target's name in its file.
func (w *world) renamed(ref dangling) *repograph.Object {
	target := ref.Target
	candidates := w.Graph.OfKind(target.Cluster, target.GroupKind())
	// A prefix, a suffix or a hash leaves the name in sight. Only a patch hides it.
	hidden := ref.Role == repograph.DependsOn || ref.Role == repograph.HealthCheck
	if len(candidates) > maxCandidates {
		candidates, hidden = w.cluster(ref).byPlace[placeOf(target)], false
	}
	for _, object := range candidates[:min(len(candidates), maxCandidates)] {
		if !hidden && !strings.Contains(object.ID.Name, target.Name) || !ref.mayMean(object) {
			continue
		}
		written, _ := w.Written(object)
		if written.Name == target.Name && (object.ID.Namespace == target.Namespace || written.Namespace == target.Namespace) {
			return object
		}
	}
	return nil
}

// nearest gives the name that a misspelt one was meant to be, or "". Names that differ in a
// number, as shard-1 and shard-2 do, are not misspellings.
func (w *world) nearest(ref dangling) string {
	neighbours := w.cluster(ref).byPlace[placeOf(ref.Target)]
	if len(neighbours) > maxCandidates {
		return ""
	}
	var names []string
	for _, object := range neighbours {
		if digits(object.ID.Name) == digits(ref.Target.Name) && ref.mayMean(object) {
			names = append(names, object.ID.Name)
		}
	}
	return suggest.Nearest(ref.Target.Name, names)
}

func digits(name string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, name)
}

// successor gives the only object of a removed one's type that the change adds beside it, or nil.
func (w *world) successor(before *repograph.Object) *repograph.Object {
	neighbours := w.named(before.ID.Cluster).byPlace[placeOf(before.ID)]
	if len(neighbours) > maxCandidates {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(neighbours), func(o *repograph.Object) bool { return w.Change.Base.Object(o.ID) != nil })
	if len(added) != 1 {
		return nil
	}
	return added[0]
}
