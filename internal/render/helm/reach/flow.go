package reach

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// maxWork bounds the places that one chart's flow handles, and maxCallDepth the calls that it follows at once.
const (
	maxWork      = 30_000_000
	maxCallDepth = 50
)

// flow follows the places through the templates of a chart and its dependencies.
type flow struct {
	// named has the templates that include can call. Two charts may define one name.
	named map[string][]*template
	// names are the keys of named, in the order in which they came.
	names []string
	// texts has the templates that were parsed, by their name and text.
	texts map[[2]string]*template
	// running are the templates that something calls.
	running []*template
	// variables has what each declared variable holds, and made the mapping or list that each call makes.
	variables map[*parse.VariableNode]*set
	made      map[parse.Node]*place
	constants map[string]*place
	// computed stands for whatever is none of the other places.
	computed *place
	// consumed has the places of which everything counts, as it does when one is printed.
	consumed []*place

	grew               bool
	work, visit, depth int
}

// template is a file, a definition or a text for tpl. All its callers share one set of arguments and one result.
type template struct {
	// root is nil if it does not parse.
	root *parse.ListNode
	dot  set
	// result has what it prints, if it only passes that on.
	result set
	// writes is set if what it prints is output, or stands among text of its own, where its keys can't be followed.
	writes bool
}

func newFlow() *flow {
	return &flow{
		named: map[string][]*template{}, texts: map[[2]string]*template{}, variables: map[*parse.VariableNode]*set{},
		made: map[parse.Node]*place{}, constants: map[string]*place{}, computed: &place{},
	}
}

// parse returns the template of a text, and records its definitions.
func (f *flow) parse(name, text string) *template {
	if known := f.texts[[2]string{name, text}]; known != nil {
		return known
	}
	whole := &template{writes: true}
	f.texts[[2]string{name, text}] = whole
	f.define(name, whole)
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return whole
	}
	whole.root = tree.Root
	delete(trees, name)
	for _, defined := range slices.Sorted(maps.Keys(trees)) {
		f.define(defined, &template{root: trees[defined].Root, writes: hasText(trees[defined].Root)})
	}
	return whole
}

func (f *flow) define(name string, t *template) {
	if name == "" {
		return // a text for tpl
	}
	if f.named[name] == nil {
		f.names = append(f.names, name)
	}
	f.named[name], f.grew = append(f.named[name], t), true
}

func hasText(list *parse.ListNode) bool {
	return list != nil && slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		if text, isText := node.(*parse.TextNode); isText {
			return len(bytes.TrimSpace(text.Text)) > 0
		}
		branch := branchOf(node)
		return branch != nil && (hasText(branch.List) || hasText(branch.ElseList))
	})
}

// branchOf returns the parts of an if, a with or a range, and nil for any other node.
func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	}
	return nil
}

// start gives a template an argument, and reports whether that is new to it.
func (f *flow) start(t *template, dot ...*place) bool {
	if len(t.dot.places) == 0 && len(dot) > 0 {
		f.running = append(f.running, t)
	}
	return f.add(&t.dot, dot...)
}

// settle follows every template until nothing grows, and reports false if it gives up.
func (f *flow) settle() bool {
	given := len(f.consumed)
	for f.grew = true; f.grew && f.work < maxWork; {
		f.grew, f.consumed = false, f.consumed[:given]
		for _, t := range f.running {
			f.follow(t)
		}
	}
	for _, p := range f.below(f.consumed) {
		p.isConsumed = true
	}
	return f.work < maxWork
}

func (f *flow) consume(places []*place) { f.consumed = append(f.consumed, places...) }

func (f *flow) follow(t *template) {
	f.depth++
	(&frame{flow: f, template: t, scope: []binding{{"$", &t.dot}}}).list(t.root, t.dot.places)
	f.depth--
}

// call returns what a template gives for an argument.
func (f *flow) call(t *template, dot []*place) []*place {
	if f.start(t, dot...) && f.depth < maxCallDepth {
		f.follow(t) // the next round would do so too, but this saves a round for each level of calls
	}
	return t.result.places
}

// frame is one pass through a template.
type frame struct {
	*flow
	template *template
	scope    []binding
}

type binding struct {
	name  string
	holds *set
}

func (f *frame) list(list *parse.ListNode, dot []*place) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		if f.work++; f.work >= maxWork {
			return
		}
		switch node := node.(type) {
		case *parse.ActionNode:
			value := f.pipeline(node.Pipe, dot)
			if len(node.Pipe.Decl) == 0 {
				f.print(value)
			}
		case *parse.TemplateNode:
			f.print(f.include([]*place{f.constant(node.Name)}, f.pipeline(node.Pipe, dot)))
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			f.branch(branchOf(node), dot)
		}
	}
}

func (f *frame) print(value []*place) {
	if f.template.writes {
		f.consume(value)
	} else {
		f.add(&f.template.result, value...)
	}
}

// branch follows both sides of an if, a with or a range.
func (f *frame) branch(node *parse.BranchNode, dot []*place) {
	outer, inner := len(f.scope), dot
	switch node.NodeType {
	case parse.NodeRange:
		inner = f.elements(f.commands(node.Pipe, dot))
		if len(node.Pipe.Decl) == 2 {
			f.bind(node.Pipe, node.Pipe.Decl[0], []*place{f.computed})
		}
		if count := len(node.Pipe.Decl); count > 0 {
			f.bind(node.Pipe, node.Pipe.Decl[count-1], inner)
		}
	case parse.NodeWith:
		inner = f.pipeline(node.Pipe, dot)
	default:
		f.pipeline(node.Pipe, dot)
	}
	declared := len(f.scope)
	f.list(node.List, inner)
	f.scope = f.scope[:declared]
	f.list(node.ElseList, dot)
	f.scope = f.scope[:outer]
}

func (f *frame) bind(pipe *parse.PipeNode, variable *parse.VariableNode, value []*place) {
	if !pipe.IsAssign {
		if f.variables[variable] == nil {
			f.variables[variable] = &set{}
		}
		f.scope = append(f.scope, binding{variable.Ident[0], f.variables[variable]})
	}
	f.add(f.variable(variable.Ident[0]), value...)
}

func (f *frame) variable(name string) *set {
	for _, b := range slices.Backward(f.scope) {
		if b.name == name {
			return b.holds
		}
	}
	return &set{}
}

func (f *frame) pipeline(pipe *parse.PipeNode, dot []*place) []*place {
	if pipe == nil {
		return []*place{f.computed}
	}
	value := f.commands(pipe, dot)
	for _, variable := range pipe.Decl {
		f.bind(pipe, variable, value)
	}
	return value
}

// commands returns the result of the last command. Each gets that of the one before as its last argument.
func (f *frame) commands(pipe *parse.PipeNode, dot []*place) []*place {
	var value []*place
	for i, command := range pipe.Cmds {
		var args [][]*place
		for _, arg := range command.Args[1:] {
			args = append(args, f.operand(arg, dot))
		}
		if i > 0 {
			args = append(args, value)
		}
		if function, isFunction := command.Args[0].(*parse.IdentifierNode); isFunction {
			value = f.apply(function, args)
		} else {
			f.consume(slices.Concat(args...)) // those of a method, such as .Files.Get
			value = f.operand(command.Args[0], dot)
		}
	}
	return value
}

func (f *frame) operand(node parse.Node, dot []*place) []*place {
	switch node := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return f.fields(dot, node.Ident)
	case *parse.VariableNode:
		return f.fields(f.variable(node.Ident[0]).places, node.Ident[1:])
	case *parse.ChainNode:
		return f.fields(f.operand(node.Node, dot), node.Field)
	case *parse.PipeNode:
		return f.pipeline(node, dot)
	case *parse.IdentifierNode:
		return f.apply(node, nil)
	case *parse.StringNode:
		return []*place{f.constant(node.Text)}
	}
	return []*place{f.computed}
}

// valuesMethods are those of Helm's type for values. They look like keys.
var valuesMethods = strings.Fields("AsMap Table PathValue YAML")

func (f *flow) fields(of []*place, keys []string) []*place {
	for _, key := range keys {
		if slices.Contains(valuesMethods, key) {
			f.consume(of)
		}
		of = f.field(of, key)
	}
	return of
}

func (f *flow) constant(text string) *place {
	if f.constants[text] == nil {
		f.constants[text] = &place{constant: &text}
		f.constants[text].addText(text)
	}
	return f.constants[text]
}
