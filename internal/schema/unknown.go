package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// A misplaced field is looked for so many levels above and below the place where it is written.
const levelsAbove, levelsBelow = 3, 3

// unknownField reports a key that the schema lacks, and returns the key that it seems to be a misspelling of.
func (c *checker) unknownField(key string, fields manifest.Fields, at place) (meant string) {
	p := Problem{Kind: UnknownField, Field: at.field, Text: key, Message: "is not a known field"}
	unused := slices.DeleteFunc(slices.Collect(maps.Keys(at.holder.properties)), func(name string) bool { return fields[name] != nil })
	if meant = suggest.Nearest(key, unused); meant != "" {
		p.Hint = "did you mean " + meant + "?"
		if slices.Contains(at.holder.required, meant) {
			p.Kind, p.Message = BadValue, p.Message+", and "+meant+" is required"
		}
	} else if home := homeOf(key, at); home != "" {
		p.Hint = "check its indentation: it belongs at " + string(home)
	} else {
		p.Hint, p.MayBeNewer = "remove it, or check its name", c.source != Definition
	}
	c.add(p)
	return meant
}

// homeOf returns the nearest field of that name around a place, or "".
func homeOf(key string, at place) repograph.Path {
	holder := &at
	for level := 0; level <= levelsAbove && holder.holder != nil; level++ {
		depth := 1
		if level == 0 {
			depth = levelsBelow
		}
		if found := search(holder.holder, holder.above.field, key, depth); found != "" {
			return found
		}
		holder = holder.above
	}
	if objectMeta().properties[key] != nil && holder.holder == nil {
		return repograph.Path("metadata").Key(key)
	}
	return ""
}

// search looks for a key in a mapping and in those below it, the shallowest first.
func search(n *node, field repograph.Path, key string, depth int) repograph.Path {
	type mapping struct {
		*node
		field repograph.Path
	}
	level := []mapping{{n, field}}
	for ; depth >= 0; depth-- {
		var next []mapping
		for _, m := range level {
			if m.properties[key] != nil {
				return m.field.Key(key)
			}
			for _, name := range slices.Sorted(maps.Keys(m.properties)) {
				if depth == 0 || m.field == "" && name == "status" {
					continue
				}
				child := mapping{m.properties[name](), m.field.Key(name)}
				if child.items != nil {
					child = mapping{child.items(), child.field + "[]"}
				}
				next = append(next, child)
			}
		}
		// A pod's template is the likeliest place.
		slices.SortStableFunc(next, func(a, b mapping) int { return cmp.Compare(len(b.properties), len(a.properties)) })
		level = next
	}
	return ""
}
