package repograph

import (
	"strconv"
	"strings"
)

// Path leads from the top of a document to one of its values. The empty path is the document itself.
//
//	spec.ports[0].name                 keys, and an item of a list
//	metadata.labels[example.com/team]  a key with a dot, a slash or a space
//	data["list[0]"]                    a key with a bracket or a quote, or an empty one
//	spec.ports[].name                  every item of a list
//
// Write a constant in this notation. Add a key that comes from a document with Key, and read text that
// a user wrote with ParsePath. Two paths that are made so are equal if they have the same steps.
type Path string

// Step is one part of a path.
type Step struct {
	// Key is the key of a mapping. For an item it is the index in digits, or empty for every item.
	Key    string
	IsItem bool
}

// ParsePath reads a path in any spelling, such as data[name] for data.name. It accepts any text.
func ParsePath(text string) Path { return Path("").Append(Path(text).Steps()...) }

// AnnotationPath returns the path of one of an object's annotations.
func AnnotationPath(key string) Path { return Path("metadata.annotations").Key(key) }

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Key returns the path of a value in the mapping at p. With several keys it goes down one mapping for each.
func (p Path) Key(keys ...string) Path {
	for _, key := range keys {
		switch {
		case key == "" || strings.ContainsAny(key, `[]"./ `):
			p = p.Named(key)
		case p == "":
			p = Path(key)
		default:
			p += "." + Path(key)
		}
	}
	return p
}

// Named writes a name in brackets. It shows people an item by its name, as in spec.containers[web].
func (p Path) Named(name string) Path {
	if name == "" || strings.ContainsAny(name, `[]"`) {
		name = `"` + quoteEscapes.Replace(name) + `"`
	}
	return p + "[" + Path(name) + "]"
}

// Index returns the path of an item in the list at p.
func (p Path) Index(i int) Path { return p.Append(Step{Key: strconv.Itoa(i), IsItem: true}) }

// Append returns the path that goes on from p with some steps.
func (p Path) Append(steps ...Step) Path {
	for _, step := range steps {
		if step.IsItem {
			p += "[" + Path(step.Key) + "]"
		} else {
			p = p.Key(step.Key)
		}
	}
	return p
}

// Steps splits a path into its parts.
func (p Path) Steps() []Step {
	var steps []Step
	for rest := p.trimmed(); rest != ""; {
		var step Step
		step, rest = rest.Cut()
		steps = append(steps, step)
	}
	return steps
}

// Cut returns the first step of a path that is not empty, and the path that goes on from there.
func (p Path) Cut() (first Step, rest Path) {
	first, text := cutStep(string(p.trimmed()))
	return first, Path(text).trimmed()
}

func (p Path) trimmed() Path { return Path(strings.TrimLeft(string(p), ".")) }

func cutStep(text string) (step Step, rest string) {
	if quoted, isQuoted := strings.CutPrefix(text, `["`); isQuoted {
		return cutQuotedKey(quoted)
	}
	if inside, isBracketed := strings.CutPrefix(text, "["); isBracketed {
		key, rest, _ := strings.Cut(inside, "]")
		return Step{Key: key, IsItem: strings.Trim(key, "0123456789") == ""}, rest
	}
	if end := strings.IndexAny(text, ".["); end >= 0 {
		return Step{Key: text[:end]}, text[end:]
	}
	return Step{Key: text}, ""
}

// cutQuotedKey reads from after the opening quote to after the closing bracket.
func cutQuotedKey(text string) (step Step, rest string) {
	var key []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return Step{Key: string(key)}, strings.TrimPrefix(text[i+1:], "]")
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		key = append(key, text[i])
	}
	return Step{Key: string(key)}, ""
}

// Keys returns the Key of each step. Like a JSON pointer, the result does not tell an index from a key.
func (p Path) Keys() []string {
	var keys []string
	for _, step := range p.Steps() {
		keys = append(keys, step.Key)
	}
	return keys
}

// Within reports whether p is the path outer, or leads to a value below it.
func (p Path) Within(outer Path) bool {
	rest, found := strings.CutPrefix(string(p), string(outer))
	return found && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Overlaps reports whether one of two paths is within the other.
func (p Path) Overlaps(other Path) bool { return p.Within(other) || other.Within(p) }

// EveryItem returns the path with [] for each index, which stays the same when items move.
func (p Path) EveryItem() Path {
	steps := p.Steps()
	for i, step := range steps {
		if step.IsItem {
			steps[i].Key = ""
		}
	}
	return Path("").Append(steps...)
}

// MappingKeys returns the keys along a path, without the steps into lists.
func (p Path) MappingKeys() []string {
	var keys []string
	for _, step := range p.Steps() {
		if !step.IsItem {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// ValueIn returns the value at p in a document that was decoded into maps and slices, or nil.
func (p Path) ValueIn(document any) any {
	for _, step := range p.Steps() {
		document = step.ValueIn(document)
	}
	return document
}

// ValueIn returns the value that a step takes from a decoded mapping or list, or nil.
func (s Step) ValueIn(holder any) any {
	switch holder := holder.(type) {
	case map[string]any:
		return holder[s.Key]
	case []any:
		if i, err := strconv.Atoi(s.Key); err == nil && i >= 0 && i < len(holder) {
			return holder[i]
		}
	}
	return nil
}
