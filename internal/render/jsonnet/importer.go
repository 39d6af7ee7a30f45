package jsonnet

import (
	"fmt"
	"path"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
)

const (
	// maxCodeSize keeps the parser, which recurses, within Go's stack.
	maxCodeSize = 1 << 20
	maxItems    = 1_000_000
	tooLong     = "past the limit on items"

	// The VM can't be stopped, but it asks the importer each time that it meets an import.
	// So an import of this name is put wherever a run can repeat or grow.
	checkpointFile = "<checkpoint>"
	limitsFile     = "<limits>"
)

// limits overrides the functions of std that can make any amount of data in one call.
var limits = fmt.Sprintf(`local check(n) = n <= %d || error %q; {
  range(from, to):: assert check(to - from); std.range(from, to),
  makeArray(sz, func):: assert check(sz); std.makeArray(sz, func),
  repeat(what, count):: assert check(count * std.length(what)); std.repeat(what, count),
}`, maxItems, tooLong)

// importer reads all that a file can import before the run starts.
type importer struct {
	view     *tree.View
	box      *sandbox.Sandbox
	searched []string
	// found is keyed by the importing file and the path as it is written.
	found    map[[2]string]imported
	contents map[string]jsonnet.Contents
	prepared map[ast.Node]bool
	refusal  string
}

type imported struct {
	name string
	err  error
}

var fixedFiles = map[string]jsonnet.Contents{checkpointFile: jsonnet.MakeContents(""), limitsFile: jsonnet.MakeContents(limits)}

// Import implements jsonnet.Importer.
func (i *importer) Import(from, written string) (jsonnet.Contents, string, error) {
	if contents, isFixed := fixedFiles[written]; isFixed {
		i.box.Step()
		return contents, written, nil
	}
	key := [2]string{from, written}
	if _, known := i.found[key]; !known {
		i.found[key] = i.find(from, written)
	}
	return i.contents[i.found[key].name], i.found[key].name, i.found[key].err
}

func (i *importer) find(from, written string) imported {
	for _, dir := range append([]string{path.Dir(from)}, i.searched...) {
		name, inside := tree.Join(dir, written)
		if _, known := i.contents[name]; known {
			return imported{name: name}
		}
		if i.view == nil || !inside || path.IsAbs(written) {
			continue
		}
		if data, err := i.view.ReadFile(name); err == nil {
			i.contents[name] = jsonnet.MakeContentsRaw(data)
			return imported{name: name}
		}
	}
	return imported{err: fmt.Errorf("the import %s is not in the repository", written)}
}

// prepare parses a file and those that it imports, and puts them under the limits. The VM keeps the changed trees.
func (i *importer) prepare(vm *jsonnet.VM, from, written string) {
	contents, name, err := i.Import(from, written)
	if err == nil && len(contents.Data()) > maxCodeSize {
		i.refusal = fmt.Sprintf("%s is larger than %d MiB", name, maxCodeSize>>20)
	}
	if err != nil || i.refusal != "" {
		return // the run reports an import that it needs
	}
	root, _, err := vm.ImportAST(from, written)
	if err != nil || i.prepared[root] {
		return
	}
	i.prepared[root] = true
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		for _, child := range toolutils.Children(node) {
			visit(child)
		}
		switch node := node.(type) {
		case *ast.Import:
			i.prepare(vm, name, node.File.Value)
		case *ast.ImportStr:
			_, _, _ = i.Import(name, node.File.Value)
		case *ast.ImportBin:
			_, _, _ = i.Import(name, node.File.Value)
		case *ast.Function:
			node.Body = afterCheckpoint(node.Body)
		case *ast.Binary:
			node.Right = afterCheckpoint(node.Right)
		case *ast.Index:
			node.Target = withLimits(node.Target, node.Index)
		}
	}
	visit(root)
}

// afterCheckpoint returns: if "" >= importstr CHECKPOINT then node.
func afterCheckpoint(node ast.Node) ast.Node {
	base := ast.NewNodeBaseLoc(*node.Loc(), nil)
	base.SetFreeVariables(node.FreeVariables())
	checkpoint := &ast.ImportStr{NodeBase: base, File: &ast.LiteralString{Value: checkpointFile}}
	return &ast.Conditional{
		NodeBase: base, BranchTrue: node, BranchFalse: node,
		Cond: &ast.Binary{NodeBase: base, Op: ast.BopGreaterEq, Left: &ast.LiteralString{}, Right: checkpoint},
	}
}

// withLimits replaces std where it is asked for a function that limits overrides.
func withLimits(target, index ast.Node) ast.Node {
	variable, isVariable := target.(*ast.Var)
	name, isLiteral := index.(*ast.LiteralString)
	if !isVariable || variable.Id != "std" || !isLiteral || name.Value != "range" && name.Value != "makeArray" && name.Value != "repeat" {
		return target
	}
	return &ast.Import{NodeBase: ast.NewNodeBaseLoc(*target.Loc(), nil), File: &ast.LiteralString{Value: limitsFile}}
}
