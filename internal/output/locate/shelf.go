package locate

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// shelf holds the documents of one kind in a file or among an owner's inputs.
type shelf struct {
	all    []document
	byName map[string][]document
	// leftOver are those whose name no object of the owner has. It is worked out on first use.
	leftOver []document
}

type shelfKey struct {
	owner      *repograph.Owner
	path, kind string
}

func (r *revision) shelf(key shelfKey, documents func() []document) *shelf {
	return remember(r.shelves, key, func() *shelf { return newShelf(documents(), key.kind) })
}

func newShelf(docs []document, kind string) *shelf {
	s := &shelf{byName: map[string][]document{}}
	for _, doc := range docs {
		if doc.kind == kind {
			s.all, s.byName[doc.name] = append(s.all, doc), append(s.byName[doc.name], doc)
		}
	}
	return s
}

// pick returns the document that most likely became an object, or nil.
func (s *shelf) pick(object *repograph.Object) *document {
	named := best(s.byName[object.Manifest.Name], object)
	if named != nil && !named.patch {
		return named
	}
	if doc := best(s.all, object); doc != nil {
		return doc
	}
	// A patch may give any name, so the only document that is left must be the one.
	if left := s.unclaimed(object); len(left) == 1 {
		doc := left[0]
		doc.guessed = true
		return &doc
	}
	return nil
}

func (s *shelf) unclaimed(object *repograph.Object) []document {
	if object.Owner == nil {
		return nil
	}
	if s.leftOver == nil {
		taken := map[string]bool{}
		for _, sibling := range object.Owner.Objects {
			if sibling.ID.Kind == object.ID.Kind {
				taken[sibling.ID.Name] = true
			}
		}
		s.leftOver = slices.DeleteFunc(append([]document{}, s.all...), func(doc document) bool { return doc.patch || taken[doc.name] })
	}
	return s.leftOver
}

func best(docs []document, object *repograph.Object) *document {
	var chosen *document
	var highest []int
	for _, doc := range docs {
		score := fit(doc, object)
		switch order := slices.Compare(score, highest); {
		case order > 0:
			chosen, highest = &doc, score
		case order == 0 && chosen != nil:
			chosen.guessed = true
		}
	}
	if chosen != nil && chosen.patch {
		chosen.guessed = true
	}
	return chosen
}

// fit scores a document, the weightiest sign first. It gives nil for one that can't be the object.
func fit(doc document, object *repograph.Object) []int {
	name, likeness := object.Manifest.Name, 0
	switch group := scalar(doc.node, "apiVersion"); {
	case strings.Contains(group, "/") && !hasPlaceholder(group) && manifest.Group(group) != object.ID.Group:
		return nil
	case doc.name == name:
		likeness = 3
	case mayBecome(doc.name, name):
		likeness = 2
	case doc.name != "" && strings.Contains(name, doc.name), hasPlaceholder(doc.name) && mayBecome("¤"+doc.name+"¤", name):
		likeness = 1
	case doc.name != "":
		return nil
	}
	return []int{
		rank(!doc.patch), likeness, len(placeholder.ReplaceAllString(doc.name, "")),
		2*rank(doc.namespace == object.ID.Namespace) + rank(doc.namespace == "" || hasPlaceholder(doc.namespace)),
		rank(!doc.generated || scalar(doc.node, "behavior") == ""),
	}
}

func rank(good bool) int {
	if good {
		return 1
	}
	return 0
}
