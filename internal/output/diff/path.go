package diff

import (
	"fmt"
	"regexp"
	"strings"
)

// path leads from the top of a document to a value. The top itself is nil.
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

// String returns the path for people: spec.containers[web].image.
func (p *path) String() string { return p.format(true) }

// indexed returns the path as a repograph.Ref has it: spec.containers[0].image.
func (p *path) indexed() string { return p.format(false) }

func (p *path) format(byKey bool) string {
	switch {
	case p == nil:
		return ""
	case p.isItem && (!byKey || p.key == ""):
		return fmt.Sprintf("%s[%d]", p.parent.format(byKey), p.index)
	case p.isItem || p.key == "" || strings.ContainsAny(p.key, "./"):
		return p.parent.format(byKey) + "[" + p.key + "]"
	case p.parent == nil:
		return p.key
	}
	return p.parent.format(byKey) + "." + p.key
}

// keys returns the key of each part, from the top.
func (p *path) keys() []string {
	if p == nil {
		return nil
	}
	if p.isItem && p.key == "" {
		return append(p.parent.keys(), fmt.Sprint(p.index))
	}
	return append(p.parent.keys(), p.key)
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

var pathPart = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)

// pattern matches a field and all that is below it, wherever in a document its parts follow each other.
// A star in a part matches any text.
type pattern []*regexp.Regexp

func parsePattern(text string) pattern {
	var parts pattern
	for _, match := range pathPart.FindAllStringSubmatch(text, -1) {
		expression := strings.ReplaceAll(regexp.QuoteMeta(match[1]+match[2]), `\*`, ".*")
		parts = append(parts, regexp.MustCompile("^"+strings.ToValidUTF8(expression, "")+"$"))
	}
	return parts
}

func (p pattern) matches(at *path) bool {
	keys := at.keys()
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
