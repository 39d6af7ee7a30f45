// Package why explains where an object comes from, what needs it, and what its deletion would take.
package why

import (
	"fmt"
	"slices"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxListed bounds each list of an answer.
const maxListed = 20

// Explainer answers for one revision.
type Explainer struct {
	screen.Screen
	graph    *repograph.Graph
	locator  *locate.Locator
	index    *refs.Index
	masker   *mask.Masker
	deletion func(*repograph.Object) repograph.Fates
}

// New returns an explainer. Deletion tells what deleting an object would take.
func New(graph *repograph.Graph, files locate.Files, deletion func(*repograph.Object) repograph.Fates) *Explainer {
	change := &repograph.Change{Base: graph, Head: graph}
	return &Explainer{
		graph: graph, locator: locate.New(change, files, files), index: refs.NewIndex(graph), masker: mask.New(graph), deletion: deletion,
	}
}

// Object explains one object, which is the same in all the clusters given.
func (e *Explainer) Object(object *repograph.Object, clusters []string) {
	e.Line(e.Paint(object.ID.Title(), color.Bold), " in ", e.Paint(screen.Some(clusters)))
	e.list("written", e.place(object.Ref("metadata.name")))
	var changes []string
	for _, evidence := range e.locator.Overrides(object) {
		changes = append(changes, e.place(evidence.At)+": "+evidence.Message)
	}
	e.list("patched", changes...)
	e.list("owners", e.owners(object)...)
	e.list("guards", guards(object)...)
	e.list("not rendered", e.gaps(object.Owns)...)
	e.list("used by", e.users(object)...)
	e.list("deleting it", e.losses(object)...)
	e.Line()
}

// File explains which owners read a file, and which objects it holds.
func (e *Explainer) File(name string) []*repograph.Object {
	var readers []string
	var objects []*repograph.Object
	for _, owner := range e.graph.Owners {
		if owner.Parent() == nil && owner.Object.Manifest.Origin.Path == name && len(e.graph.Copies(owner.ID)) == 0 {
			objects = append(objects, owner.Object)
		}
		if _, reads := slices.BinarySearch(owner.Inputs, name); !reads {
			continue
		}
		role := ""
		if slices.Contains(owner.PatchFiles, name) {
			role = ", as a patch"
		}
		readers = append(readers, owner.ID.Title()+" in "+owner.ID.Cluster+role)
		for _, object := range owner.Objects {
			isPatched := role != "" && slices.ContainsFunc(e.locator.Overrides(object), func(o repograph.Evidence) bool { return o.At.Path == name })
			if isPatched || e.locator.Find(object.Ref("")).Path == name {
				objects = append(objects, object)
			}
		}
	}
	e.Line(e.Paint(name, color.Bold))
	if len(readers)+len(objects) == 0 {
		readers = []string{e.whyUnread(name)}
	}
	e.list("read by", readers...)
	e.Line()
	return objects
}

func (e *Explainer) whyUnread(name string) string {
	for _, assumption := range e.graph.Assumptions {
		if assumption.Kind == repograph.AssumedSkipped && assumption.Subject == name {
			return "no owner; it is no root, as " + assumption.Evidence
		}
	}
	return "no owner that could be rendered"
}

func (e *Explainer) list(label string, items ...string) {
	for i, item := range items {
		if i == maxListed {
			item = fmt.Sprintf("and %d more", len(items)-i)
		} else if i > maxListed {
			return
		}
		e.Line("  ", e.Paint(fmt.Sprintf("%-12s", label), color.Faint), " ", e.Paint(e.masker.Message(item)))
		label = ""
	}
}

func (e *Explainer) place(ref repograph.Ref) string {
	place := e.locator.Find(ref)
	text := fmt.Sprintf("%s:%d", place.Path, place.Line)
	if place.Template != "" {
		text += " (from " + place.Template + ")"
	}
	return text
}

func (e *Explainer) owners(object *repograph.Object) []string {
	if object.Owner == nil {
		return []string{"none: it is applied from outside the repository"}
	}
	var chain []string
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		prunes := "does not prune"
		if owner.Prunes {
			prunes = "prunes"
		}
		if owner.Assumed {
			prunes += ", assumed"
		}
		chain = append(chain, fmt.Sprintf("%s (%s) at %s", owner.ID.Title(), prunes, e.place(owner.Ref("metadata.name"))))
	}
	return chain
}

// gaps says why a part of what an owner applies is unknown. The owner may be nil.
func (e *Explainer) gaps(owner *repograph.Owner) []string {
	if owner == nil {
		return nil
	}
	var reasons []string
	if owner.Failure != nil {
		reasons = append(reasons, "its build fails: "+owner.Failure.Message)
	}
	for _, gap := range owner.Gaps {
		reasons = append(reasons, gap.Reason)
	}
	return reasons
}

func guards(object *repograph.Object) []string {
	switch h, owner := object.Handling, object.Owner; {
	case owner == nil:
		return nil
	case h.Guarded && h.OutlivesOwner:
		return []string{"it stays if it leaves git, and if its owner is deleted"}
	case h.Guarded:
		return []string{"it stays if it leaves git, but nothing keeps it if its owner is deleted"}
	case h.OutlivesOwner:
		return []string{"it stays if its owner is deleted, but nothing keeps it from being pruned"}
	case owner.Prunes && owner.Guard.Key != "":
		return []string{"none; `" + owner.Guard.String() + "` would keep it from being pruned"}
	}
	return []string{"none"}
}

func (e *Explainer) users(object *repograph.Object) []string {
	var users []string
	for _, provision := range e.index.Provisions(object) {
		uses := e.index.Users(provision.ID)
		if provision.Direct() {
			uses = e.index.Dependants(object)
		}
		for _, use := range uses {
			text := use.By.ID.Title() + " at " + e.place(use.At)
			if !provision.Direct() {
				text += ", through " + provision.ID.Title()
			}
			if !slices.Contains(users, text) {
				users = append(users, text)
			}
		}
	}
	if len(users) == 0 {
		return []string{"nothing that could be rendered"}
	}
	return users
}

func (e *Explainer) losses(object *repograph.Object) []string {
	fates := e.deletion(object)
	var data, others []string
	for _, fate := range fates {
		switch id := fate.Object.ID; {
		case e.graph.HoldsData(id.GroupKind()) && id == object.ID:
			data = append(data, "loses its data")
		case e.graph.HoldsData(id.GroupKind()):
			data = append(data, "takes "+id.Title()+", which holds data")
		case fate.Object.Owns != nil && !fate.Object.Owns.Complete() && !fate.SparesObjects:
			data = append(data, "takes what "+id.Title()+" applies, which is unknown in part")
		case id != object.ID:
			others = append(others, "takes "+id.Title())
		}
	}
	if len(data)+len(others) == 0 {
		return []string{"takes nothing else"}
	}
	return append(data, others...)
}
