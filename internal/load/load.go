// Package load turns two revisions into a change: it finds the roots, walks the owners, and asks
// each controller what becomes of every object.
package load

import (
	"maps"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Loader renders the revisions of one repository.
type Loader struct {
	Controllers []controller.Controller
	Repo        *controller.Repo
	Declared    []controller.DeclaredRoot
	// Stateful adds kinds to those that are known to hold data.
	Stateful []repograph.GroupKind
}

// Graph renders one revision, as head.
func (l *Loader) Graph(files *tree.Tree) *repograph.Graph {
	w := l.newWalker(files, repograph.Head)
	w.findRoots()
	w.settle()
	return w.graph
}

// Compare renders both revisions, and works out what the controllers do between them.
func (l *Loader) Compare(baseFiles, headFiles *tree.Tree) *repograph.Change {
	base, head := l.newWalker(baseFiles, repograph.Base), l.newWalker(headFiles, repograph.Head)
	var group sync.WaitGroup
	for _, w := range []*walker{base, head} {
		group.Go(func() {
			w.findRoots()
			w.settle()
		})
	}
	group.Wait()
	pairClusters(base, head)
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
