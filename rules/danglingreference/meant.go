package danglingreference

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxCandidates bounds the searches that compare a name with every other of its type.
const maxCandidates = 400

// meant returns the object that a reference names by another namespace, kind or earlier name, or nil.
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
	for _, object := range w.byWrittenName(ref)[ref.Target.Name] {
		if ref.mayMean(object) && (object.ID.Namespace == ref.Target.Namespace || w.Written(object).Namespace == ref.Target.Namespace) {
			return object
		}
	}
	return nil
}

// byWrittenName indexes the objects of the target's type. Secrets and ConfigMaps are often missing
// for good reason, so their files are read only where a prefix, a suffix or a hash may be to blame.
func (w *world) byWrittenName(ref dangling) map[string][]*repograph.Object {
	c, kind := w.cluster(ref), ref.Target.GroupKind()
	if c.written[kind] != nil {
		return c.written[kind]
	}
	objects := w.Graph.OfKind(ref.Target.Cluster, kind)
	holdsName := func(o *repograph.Object) bool { return strings.Contains(o.ID.Name, ref.Target.Name) }
	if isConfig(ref.Target) && len(objects) <= maxCandidates && !slices.ContainsFunc(objects, holdsName) {
		return nil
	}
	c.written[kind] = map[string][]*repograph.Object{}
	for _, object := range objects {
		if name := w.Written(object).Name; name != object.ID.Name {
			c.written[kind][name] = append(c.written[kind][name], object)
		}
	}
	return c.written[kind]
}

// nearest returns the name that a misspelt one was meant to be, or "".
func (w *world) nearest(ref dangling) string {
	lookalikes := w.cluster(ref).lookalikes[outline(ref.Target)]
	if len(lookalikes) > maxCandidates {
		return ""
	}
	var names []string
	for _, object := range lookalikes {
		if ref.mayMean(object) {
			names = append(names, object.ID.Name)
		}
	}
	return suggest.Nearest(ref.Target.Name, names)
}

// outline keeps only the digits of a name, since shard-2 is no misspelling of shard-1.
func outline(id repograph.ID) repograph.ID {
	id.Name = digits(id.Name)
	return id
}

func digits(name string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, name)
}
