// Package load turns two revisions into a change: it finds the roots, walks the owners, and asks
// each controller what becomes of every object.
package load

import (
	"maps"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Loader renders the revisions of one repository.
type Loader struct {
	Controllers []controller.Controller
	Repo        *controller.Repo
	Declared    []controller.DeclaredRoot
	// Stateful adds kinds to those that are known to hold data.
	Stateful []repograph.GroupKind
	// Provided holds globs of the objects that are made outside git.
	Provided []string
	// Previous, if it is set, holds the head of the comparison before, which saves a walk when that is the next base.
	Previous *Previous
}

// Previous is a walk that is kept between comparisons. Its graph changes when it is used again.
type Previous struct{ walker *walker }

// take gives the kept walk, as base, if it is of these files.
func (p *Previous) take(files *tree.Tree, branch string) *walker {
	if p == nil || p.walker == nil || p.walker.rev.Files != files || p.walker.Repo.Branch != branch {
		return nil
	}
	w := p.walker
	w.revision, w.graph.Revision = repograph.Base, repograph.Base
	for _, object := range w.rootObjects {
		object.Revision = repograph.Base
	}
	for _, r := range w.renders {
		for _, object := range r.owner.Objects {
			object.Revision = repograph.Base
		}
	}
	return w
}

// Graph renders one revision, as head.
func (l *Loader) Graph(files *tree.Tree) *repograph.Graph {
	w := l.newWalker(files, repograph.Head)
	w.load()
	return w.graph
}

// Compare renders both revisions, and works out what the controllers do between them.
func (l *Loader) Compare(baseFiles, headFiles *tree.Tree) *repograph.Change {
	base, head := l.newWalker(baseFiles, repograph.Base), l.newWalker(headFiles, repograph.Head)
	var group sync.WaitGroup
	if kept := l.Previous.take(baseFiles, l.Repo.Branch); kept != nil {
		base = kept
	} else {
		group.Go(base.load)
	}
	head.load()
	group.Wait()
	ownRoots := len(head.roots)
	pairClusters(base, head)
	if l.Previous != nil && len(head.roots) == ownRoots {
		l.Previous.walker = head
	}
	// An object must have one identity on both sides, even if only one of them has its CRD.
	scopes := maps.Clone(base.scopes)
	maps.Copy(scopes, head.scopes)
	for _, w := range []*walker{base, head} {
		if w.learn(scopes) {
			w.settle()
		}
	}
	change := &repograph.Change{Base: base.graph, Head: head.graph, Files: diff(baseFiles, headFiles)}
	change.Fates = decideFates(change, head)
	change.Unlisted = findUnlisted(change, baseFiles, head.rev)
	return change
}

func (l *Loader) controllerOf(kind repograph.GroupKind) controller.Controller {
	for _, c := range l.Controllers {
		if c.Owns(kind) {
			return c
		}
	}
	return nil
}
