package check

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// introduced runs a rule and, for a state rule, keeps what the change introduces or worsens.
// No rule decides that by itself.
func (c *checker) introduced(rule *lint.Analyzer) []lint.Diagnostic {
	diagnostics := c.run(rule, c.Change, nil)
	if rule.Compares || c.All || len(diagnostics) == 0 {
		return diagnostics
	}
	old := c.faultsAtBase(rule, diagnostics)
	var kept []lint.Diagnostic
	for _, d := range diagnostics {
		if d.Worsened {
			kept = append(kept, d)
			continue
		}
		if !old.isWorse(d) {
			continue
		}
		switch isOld, byRepair := c.comesToLight(d); {
		case !isOld:
			kept = append(kept, d)
		case d.Severity == lint.Error && byRepair:
			// Whoever repairs a build wants to know that the sync still fails, but is not to blame.
			d.Severity = lint.Warning
			d.Message += "; the failed build at base hid this"
			kept = append(kept, d)
		}
	}
	return kept
}

// fault is one subject of a diagnostic.
type fault struct {
	key string
	subject
}

// baseline holds the faults that a state rule finds at base.
type baseline struct {
	severities map[fault]lint.Severity
	// ignoresClusters is set where a fault in one cluster stands for the same in all.
	ignoresClusters bool
}

func (b baseline) faultOf(d lint.Diagnostic, s subject) fault {
	if b.ignoresClusters {
		s.id.Cluster = ""
	}
	return fault{d.Key, s}
}

// isWorse reports whether a diagnostic has a subject for which base had none, or a milder one.
func (b baseline) isWorse(d lint.Diagnostic) bool {
	return slices.ContainsFunc(subjectsOf(d), func(s subject) bool { return b.severities[b.faultOf(d, s)] < d.Severity })
}

func (c *checker) faultsAtBase(rule *lint.Analyzer, atHead []lint.Diagnostic) baseline {
	old := baseline{map[fault]lint.Severity{}, rule.SameInEveryCluster}
	unchanged := &repograph.Change{Base: c.Change.Base, Head: c.Change.Base}
	for _, d := range c.run(rule, unchanged, c.copiesAtBase(atHead)) {
		if d.Severity == lint.Error && c.wasDormant(d) {
			continue
		}
		if d.Hedged {
			d.Severity = lint.Error
		}
		for _, s := range subjectsOf(d) {
			s.id = c.idAtHead(s.id)
			f := old.faultOf(d, s)
			old.severities[f] = max(old.severities[f], d.Severity)
		}
	}
	return old
}

// wasDormant reports whether a fault of base is that of an owner which did not run it, and which the change lets run.
func (c *checker) wasDormant(d lint.Diagnostic) bool {
	if len(d.Subjects) == 0 {
		return false
	}
	object := c.Change.Base.Object(d.Subjects[0])
	return c.Change.Woken[d.Subjects[0]] || object != nil && object.Owner != nil && c.Change.Woken[object.Owner.ID]
}

// copiesAtBase returns the base objects that some diagnostics are mainly about. For an object that is
// new in its cluster, it returns those of the other clusters.
func (c *checker) copiesAtBase(diagnostics []lint.Diagnostic) []*repograph.Object {
	base, clusters := c.Change.Base, c.Change.Base.Clusters()
	var objects []*repograph.Object
	for _, d := range diagnostics {
		if len(d.Subjects) == 0 {
			continue
		}
		if object := base.Object(d.Subjects[0]); object != nil {
			objects = append(objects, object)
			continue
		}
		for _, cluster := range clusters {
			if object := base.Object(d.Subjects[0].In(cluster)); object != nil {
				objects = append(objects, object)
			}
		}
	}
	return distinct(objects)
}

// idAtHead follows an object of base whose root's file stays, but is guessed to be in another cluster at head.
func (c *checker) idAtHead(id repograph.ID) repograph.ID {
	object := c.Change.Base.Object(id)
	if object == nil || c.Change.Head.Object(id) != nil || object.Owner == nil && object.Owns == nil {
		return id
	}
	root := cmp.Or(object.Owner, object.Owns).Root()
	if root.ID.Cluster != id.Cluster || c.Change.Head.Owner(root.ID) != nil {
		return id
	}
	for _, cluster := range c.Change.Head.Clusters() {
		moved := c.Change.Head.Owner(root.ID.In(cluster))
		if moved != nil && c.Change.Base.Owner(moved.ID) == nil && moved.Object.Manifest.Origin.Path == root.Object.Manifest.Origin.Path {
			return id.In(cluster)
		}
	}
	return id
}

func (c *checker) failedAtBase(owner *repograph.Owner) bool {
	before := c.Change.Base.Owner(owner.ID)
	return before != nil && before.Failure != nil
}

// comesToLight reports whether a fault is old, and only seen now: base could not render its object, and the
// change leaves its file alone. It also reports whether that is because a build failed at base.
func (c *checker) comesToLight(d lint.Diagnostic) (isOld, byRepair bool) {
	object := d.At.Object
	if object == nil && len(d.Subjects) > 0 {
		object = c.Change.Head.Object(d.Subjects[0])
	}
	switch {
	case object == nil || c.Change.Base.Object(object.ID) != nil || c.Change.Touches(c.locator.Find(d.At).Path):
		return false, false
	case object.Owner == nil:
		byRepair = c.wasInFailedOverlay(object)
		return byRepair, byRepair
	}
	root := object.Owner.Root()
	if c.Change.Base.Owner(root.ID) == nil && c.wasInFailedOverlay(root.Object) {
		return true, true
	}
	return c.Change.Base.MayHide(object) || c.isNewlyFound(root), c.failedAtBase(object.Owner)
}

// wasInFailedOverlay reports whether a root's file is part of an overlay or chart that did not build at base.
func (c *checker) wasInFailedOverlay(root *repograph.Object) bool {
	file := root.Manifest.Origin.Path
	return slices.ContainsFunc(c.Change.Base.Owners, func(owner *repograph.Owner) bool {
		holdsFile := slices.Contains(owner.Inputs, file) || slices.ContainsFunc(owner.Paths, func(dir string) bool { return tree.Within(file, dir) })
		return owner.Assumed && owner.Failure != nil && holdsFile
	})
}

// isNewlyFound reports whether a root was there all along, and is only now recognised.
func (c *checker) isNewlyFound(root *repograph.Owner) bool {
	if c.Change.Base.Owner(root.ID) != nil || c.Change.Touches(root.Object.Manifest.Origin.Path) {
		return false
	}
	return !slices.ContainsFunc(root.Inputs, c.Change.Touches)
}
