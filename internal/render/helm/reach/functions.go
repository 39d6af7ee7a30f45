package reach

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
	"unicode"
)

// apply returns the result of a function. One that is not listed here consumes its arguments.
func (f *flow) apply(function *parse.IdentifierNode, args [][]*place) []*place {
	arg := func(i int) []*place {
		if i < 0 || i >= len(args) {
			return nil
		}
		return args[i]
	}
	all, last := slices.Concat(args...), len(args)-1
	switch withoutMust(function.Ident) {
	case "include":
		return f.include(arg(0), arg(1))
	case "tpl":
		return f.tpl(arg(0), arg(1))

	// These look at a value, and not into it.
	case "not", "empty", "eq", "ne", "lt", "le", "gt", "ge", "all", "any", "kindIs", "kindOf", "typeIs", "typeIsLike", "typeOf":
		return []*place{f.computed}
	case "hasKey":
		f.lookUp(arg(0), arg(1))
		return []*place{f.computed}
	case "keys", "len":
		f.elements(all)
		return []*place{f.computed}

	// These return some of their arguments with the keys in place, perhaps as text that another reads back.
	case "default", "coalesce", "and", "or", "concat", "deepCopy", "compact", "rest", "initial", "reverse", "trim",
		"toYaml", "toYamlPretty", "toJson", "toPrettyJson", "toRawJson", "fromYaml", "fromYamlArray", "fromJson", "fromJsonArray":
		return all
	case "ternary":
		return slices.Concat(arg(0), arg(1))
	case "required":
		return arg(1)
	case "omit", "unset", "slice":
		return arg(0)

	case "index", "get":
		return f.descend(arg(0), args[min(1, len(args)):])
	case "dig":
		return slices.Concat(f.descend(arg(last), args[:max(last-1, 0)]), arg(last-1))
	case "first", "last":
		return f.elements(all)

	case "list", "tuple":
		return f.listOf(function, all)
	case "values":
		return f.listOf(function, f.elements(all))
	case "pluck":
		return f.listOf(function, f.lookUp(all, arg(0)))
	case "append", "push", "prepend":
		return slices.Concat(arg(0), f.listOf(function, arg(1)))
	case "dict":
		for i := 0; i < len(args); i += 2 {
			f.store(f.madeBy(function), arg(i), arg(i+1))
		}
		return []*place{f.madeBy(function)}
	case "pick":
		for i := 1; i < len(args); i++ {
			f.store(f.madeBy(function), arg(i), f.lookUp(arg(0), arg(i)))
		}
		return []*place{f.madeBy(function)}

	case "set":
		f.store(f.madeBy(function), arg(1), arg(2))
		return f.merge(arg(0), []*place{f.madeBy(function)})
	case "merge", "mergeOverwrite":
		return f.merge(arg(0), slices.Concat(args[min(1, len(args)):]...))
	}
	f.consume(all)
	return append(all, f.computed) // it may hold their text, for tpl or as the name of a template
}

// withoutMust turns mustMerge into merge. The two differ only in how they fail.
func withoutMust(name string) string {
	if rest, found := strings.CutPrefix(name, "must"); found && rest != "" {
		return string(unicode.ToLower(rune(rest[0]))) + rest[1:]
	}
	return name
}

// madeBy returns the one place that stands for all the mappings or lists that a call makes.
func (f *flow) madeBy(call parse.Node) *place {
	if f.made[call] == nil {
		f.made[call] = &place{}
	}
	return f.made[call]
}

func (f *flow) listOf(call parse.Node, items []*place) []*place {
	f.add(&f.madeBy(call).others, items...)
	return []*place{f.madeBy(call)}
}

func (f *flow) descend(from []*place, keys [][]*place) []*place {
	for _, key := range keys {
		from = f.lookUp(from, key)
	}
	return from
}

// merge changes the first mapping in place, as sprig does.
func (f *flow) merge(into, from []*place) []*place {
	for _, p := range into {
		if p != f.computed && p.constant == nil {
			f.add(&p.merged, from...)
		} else {
			f.consume(from) // the mapping can't be told from others, so who reads it is not known
		}
	}
	return slices.Concat(into, from)
}

// include returns what the templates of a name give. One that the chart lacks may read all of its argument.
func (f *flow) include(name, dot []*place) []*place {
	templates := f.templatesNamed(name)
	if len(templates) == 0 && len(name) > 0 {
		f.consume(dot)
	}
	result := []*place{f.computed}
	for _, t := range templates {
		result = append(result, f.call(t, dot)...)
	}
	return result
}

var formatVerb = regexp.MustCompile(`%[a-z]`)

// templatesNamed returns the templates that an expression may name. A computed name holds one of the constants that went into it.
func (f *flow) templatesNamed(name []*place) []*template {
	isComputed := slices.ContainsFunc(name, func(p *place) bool { return p.constant == nil })
	var found []*template
	for _, p := range name {
		switch {
		case p.constant == nil:
		case !isComputed:
			found = append(found, f.named[*p.constant]...)
		default:
			found = append(found, f.templatesHolding(formatVerb.Split(*p.constant, -1))...)
		}
	}
	return found
}

func (f *flow) templatesHolding(parts []string) []*template {
	var found []*template
	f.work += len(f.named)
	for _, name := range f.names {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(name, part) }) {
			found = append(found, f.named[name]...)
		}
	}
	return found
}

// tpl runs each string in a value as a template, and returns the value.
func (f *flow) tpl(value, dot []*place) []*place {
	for _, p := range f.below(value) {
		for _, text := range p.texts {
			t := f.parse("", text)
			if t.root == nil && strings.Contains(text, "Values") {
				f.consume(dot) // it may be a piece of a template
			}
			f.call(t, dot)
		}
	}
	return append(slices.Clip(value), f.computed)
}
