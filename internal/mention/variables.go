package mention

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// variables gives each variable the values that it may have. The working directory is PWD, and the arguments are @.
type variables map[string][]value

// value is a list, which has one item for a scalar and keys for an associative array.
type value struct{ items, keys []text }

func scalar(t text) []value { return []value{{items: []text{t}}} }

func (v value) equal(other value) bool {
	return slices.EqualFunc(v.items, other.items, func(a, b text) bool { return a.s == b.s && a.start() == b.start() })
}

func union(values []value, more ...value) []value {
	for _, v := range more {
		if len(values) < maxAlternatives && !slices.ContainsFunc(values, v.equal) {
			values = append(slices.Clip(values), v)
		}
	}
	return values
}

type binding struct {
	name   string
	values []value
}

func (sh *shell) set(name string, values []value) {
	sh.undo = append(sh.undo, binding{name, sh.vars[name]})
	sh.vars[name] = values
}

func (sh *shell) setAll(vars variables) {
	for name, values := range vars {
		sh.set(name, values)
	}
}

// subshell undoes what run does to the variables, and gives the values that it left.
func (sh *shell) subshell(run func()) variables {
	mark := len(sh.undo)
	run()
	changed := variables{}
	for _, earlier := range slices.Backward(sh.undo[mark:]) {
		if _, seen := changed[earlier.name]; !seen {
			changed[earlier.name] = sh.vars[earlier.name]
		}
		sh.vars[earlier.name] = earlier.values
	}
	sh.spend(len(sh.undo) - mark)
	sh.undo = sh.undo[:mark]
	return changed
}

// either follows each branch from the same state. A variable may then have any branch's value.
func (sh *shell) either(branches ...func()) {
	merged, counts := variables{}, map[string]int{}
	for _, branch := range branches {
		for name, values := range sh.subshell(branch) {
			merged[name] = union(merged[name], values...)
			counts[name]++
		}
	}
	for name, values := range merged {
		if counts[name] < len(branches) {
			values = union(values, sh.vars[name]...)
		}
		sh.set(name, values)
	}
}

func (sh *shell) declare(decl *syntax.DeclClause) {
	for _, assign := range decl.Args {
		if assign.Name == nil {
			continue
		}
		name := assign.Name.Value
		if _, shadowed := sh.locals[name]; sh.locals != nil && !shadowed && decl.Variant.Value == "local" {
			sh.locals[name] = sh.vars[name]
			sh.set(name, nil)
		}
		if !assign.Naked {
			sh.assign(assign)
		}
	}
}

func (sh *shell) assign(assign *syntax.Assign) {
	var values []value
	sh.eachChoice(func() {
		var v value
		if assign.Append && assign.Array != nil || assign.Index != nil {
			v = sh.lookup(assign.Name.Value)
			v = value{slices.Clip(v.items), slices.Clip(v.keys)}
		}
		switch {
		case assign.Array != nil:
			for _, element := range assign.Array.Elems {
				v = sh.addElement(v, element.Index, element.Value)
			}
		case assign.Index != nil:
			v = sh.addElement(v, assign.Index, assign.Value)
		case assign.Append:
			v.items = []text{concat(join(sh.lookup(assign.Name.Value).items, " "), sh.word(assign.Value))}
		default:
			v.items = []text{sh.word(assign.Value)}
		}
		for _, item := range slices.Concat(v.items, v.keys) {
			sh.mention(item)
		}
		values = union(values, v)
	})
	sh.set(assign.Name.Value, values)
}

func (sh *shell) addElement(v value, index syntax.ArithmExpr, word *syntax.Word) value {
	if index == nil {
		return value{items: append(v.items, sh.fields([]*syntax.Word{word})...)}
	}
	if len(v.keys) != len(v.items) {
		v = value{}
	}
	return value{append(v.items, sh.word(word)), append(v.keys, sh.index(index))}
}
