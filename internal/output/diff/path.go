package diff

import (
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// path is the way that a comparison took to a value, with the name and the position of each item on it.
// The top of the document is nil.
type path struct {
	parent *path
	// key is the key of a mapping, or what identifies a list item. An item may have none.
	key    string
	isItem bool
	index  int
}

func (p *path) field(key string) *path { return &path{parent: p, key: key} }

func (p *path) item(index int, key string) *path {
	return &path{parent: p, key: key, isItem: true, index: index}
}

// String returns the path for people, with items by their names: spec.containers[web].image.
func (p *path) String() string { return string(p.write(true)) }

// indexed returns the path with items by their positions: spec.containers[0].image.
func (p *path) indexed() repograph.Path { return p.write(false) }

func (p *path) write(namesItems bool) repograph.Path {
	if p == nil {
		return ""
	}
	parent := p.parent.write(namesItems)
	switch {
	case !p.isItem:
		return parent.Key(p.key)
	case namesItems && p.key != "":
		return parent.Named(p.key)
	}
	return parent.Index(p.index)
}

// parentKey returns the key of the mapping or list that holds the value.
func (p *path) parentKey() string {
	if p == nil || p.parent == nil {
		return ""
	}
	return p.parent.key
}

// hasKey reports whether a mapping on the way has a key.
func (p *path) hasKey(key string) bool {
	return p != nil && (!p.isItem && p.key == key || p.parent.hasKey(key))
}

// pattern matches a field and all that is below it, wherever in a document its parts follow each other.
// A star in a part matches any text.
type pattern []*regexp.Regexp

func parsePattern(text string) pattern {
	var parts pattern
	for _, key := range repograph.ParsePath(text).Keys() {
		expression := strings.ReplaceAll(regexp.QuoteMeta(key), `\*`, ".*")
		parts = append(parts, regexp.MustCompile("^"+strings.ToValidUTF8(expression, "")+"$"))
	}
	return parts
}

func (p pattern) matches(at *path) bool {
	keys := at.write(true).Keys()
	for start := 0; len(p) > 0 && start+len(p) <= len(keys); start++ {
		matched := 0
		for matched < len(p) && p[matched].MatchString(keys[start+matched]) {
			matched++
		}
		if matched == len(p) {
			return true
		}
	}
	return false
}
