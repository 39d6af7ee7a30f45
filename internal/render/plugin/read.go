package plugin

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

// reader follows a script, and keeps what each step would do.
type reader struct {
	view *tree.View
	// dir is the current directory.
	dir       string
	variables map[string]string
	// written has the text that the script puts in files, by path.
	written map[string]string
	// writtenChart is a chart's output that waits in a file for kustomize.
	writtenChart *Recipe
	outputs      []Recipe
	hasExited    bool
	// mayFind is set for a discover rule, of which it only matters whether it hasPrinted.
	mayFind, hasPrinted bool
}

// Read tells what a plugin does in a directory, given Argo CD's variables. The error says what can't be followed.
func Read(d Definition, view *tree.View, dir string, variables map[string]string) (Recipe, error) {
	r := &reader{view: view, written: map[string]string{}}
	for _, script := range []string{d.Init, d.Generate} {
		file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
		if err != nil {
			return Recipe{}, errors.New("its command is no valid shell script")
		}
		r.dir, r.variables, r.outputs, r.hasExited = dir, maps.Clone(variables), nil, false
		if err := r.statements(file.Stmts); err != nil {
			return Recipe{}, err
		}
	}
	if len(r.outputs) != 1 {
		return Recipe{}, fmt.Errorf("its command prints %d renders, not one", len(r.outputs))
	}
	return r.outputs[0], nil
}

var errTooComplex = errors.New("its command does more than call kustomize, helm and a filter")

func (r *reader) statements(statements []*syntax.Stmt) error {
	for _, statement := range statements {
		if _, err := r.statement(statement); err != nil {
			return err
		}
	}
	return nil
}

// statement reports whether it succeeds. Everything but a test is taken to.
func (r *reader) statement(statement *syntax.Stmt) (succeeds bool, err error) {
	if r.hasExited {
		return true, nil
	}
	switch cmd := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe {
			return true, r.pipeline(statement)
		}
		if succeeds, err = r.statement(cmd.X); err == nil && succeeds == (cmd.Op == syntax.AndStmt) {
			return r.statement(cmd.Y)
		}
		return succeeds, err
	case *syntax.IfClause:
		return true, r.ifClause(cmd)
	case *syntax.DeclClause:
		return true, r.assign(cmd.Args)
	case *syntax.TestClause:
		succeeds, err = r.testExpression(cmd.X)
		return succeeds != statement.Negated, err
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			return true, r.assign(cmd.Assigns)
		}
		if name := cmd.Args[0].Lit(); name == "[" || name == "test" {
			succeeds, err = r.test(cmd.Args[1:])
			return succeeds != statement.Negated, err
		}
		return true, r.pipeline(statement)
	}
	return false, errTooComplex
}

func (r *reader) ifClause(clause *syntax.IfClause) error {
	for ; clause != nil; clause = clause.Else {
		holds := true
		for _, condition := range clause.Cond {
			var err error
			if holds, err = r.statement(condition); err != nil {
				return err
			}
		}
		if holds {
			return r.statements(clause.Then)
		}
	}
	return nil
}

func (r *reader) assign(assignments []*syntax.Assign) error {
	for _, a := range assignments {
		if a.Name == nil || a.Array != nil {
			return errTooComplex
		}
		if a.Naked {
			continue
		}
		value, err := expand.Literal(r.config(), a.Value)
		if err != nil || len(value) > maxValueSize {
			value = unknown.New(a.Name.Value)
		}
		if a.Append {
			value = r.variables[a.Name.Value] + value
		}
		r.variables[a.Name.Value] = value
	}
	return nil
}

// maxValueSize ends a script that doubles a variable on each line.
const maxValueSize = 1 << 20

// config expands words with no programs and no files. A variable of the sidecar's own is unknown.
func (r *reader) config() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value, isSet := r.variables[name]; isSet || name == "IFS" || strings.HasPrefix(name, "ARGOCD_") || strings.HasPrefix(name, "PARAM_") {
				return value
			}
			return unknown.New(name)
		}),
		ProcSubst: func(substitution *syntax.ProcSubst) (string, error) {
			if len(substitution.Stmts) != 1 {
				return "", errTooComplex
			}
			printed, err := r.output(substitution.Stmts[0])
			if err != nil || printed.recipe != nil {
				return "", errTooComplex
			}
			name := fmt.Sprint("/dev/fd/", len(r.written))
			r.written[name] = printed.text
			return name, nil
		},
	}
}

func (r *reader) words(words []*syntax.Word) ([]string, error) {
	for _, word := range words {
		if syntax.SplitBraces(new(*word)) { // {1..999999999} has no bound
			return nil, errTooComplex
		}
	}
	fields, err := expand.Fields(r.config(), words...)
	if err != nil {
		return nil, errTooComplex
	}
	return fields, nil
}

func (r *reader) testExpression(expression syntax.TestExpr) (bool, error) {
	var words []string
	for node := range syntax.Preorder(expression) {
		switch node := node.(type) {
		case *syntax.UnaryTest:
			words = append(words, node.Op.String())
		case *syntax.BinaryTest:
			return false, errTooComplex
		case *syntax.Word:
			word, err := expand.Literal(r.config(), node)
			if err != nil {
				return false, errTooComplex
			}
			return r.holds(append(words, word))
		}
	}
	return false, errTooComplex
}

func (r *reader) test(arguments []*syntax.Word) (bool, error) {
	words, err := r.words(arguments)
	if err != nil {
		return false, err
	}
	return r.holds(slices.DeleteFunc(words, func(word string) bool { return word == "]" }))
}

// holds answers a test of a file or a variable.
func (r *reader) holds(words []string) (bool, error) {
	switch {
	case slices.ContainsFunc(words, unknown.Has):
	case len(words) > 0 && words[0] == "!":
		holds, err := r.holds(words[1:])
		return !holds, err
	case len(words) == 3 && slices.Contains([]string{"=", "==", "!="}, words[1]):
		return (words[0] == words[2]) == (words[1] != "!="), nil
	case len(words) == 2:
		name := path.Join(r.dir, words[1])
		answers := map[string]bool{
			"-n": words[1] != "", "-z": words[1] == "", "-f": r.view.IsFile(name), "-d": r.view.IsDir(name), "-e": r.view.IsFile(name) || r.view.IsDir(name),
		}
		if answer, isKnown := answers[words[0]]; isKnown {
			return answer, nil
		}
	}
	return false, errTooComplex
}

// stream is what a command prints: a render, or a text.
type stream struct {
	recipe *Recipe
	text   string
}

func (r *reader) output(statement *syntax.Stmt) (stream, error) {
	var in stream
	if pipe, isPipe := statement.Cmd.(*syntax.BinaryCmd); isPipe && pipe.Op == syntax.Pipe {
		var err error
		if in, err = r.output(pipe.X); err != nil {
			return in, err
		}
		statement = pipe.Y
	}
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return in, errTooComplex
	}
	words, err := r.words(call.Args)
	if err != nil || len(words) == 0 {
		return in, errTooComplex
	}
	return r.call(path.Base(words[0]), words[1:], in)
}

// pipeline follows one command or a pipe, and sends its output where it goes.
func (r *reader) pipeline(statement *syntax.Stmt) error {
	out, err := r.output(statement)
	if err != nil {
		return err
	}
	if pipe, isPipe := statement.Cmd.(*syntax.BinaryCmd); isPipe {
		statement = pipe.Y
	}
	for _, redirect := range statement.Redirs {
		target, err := expand.Literal(r.config(), redirect.Word)
		switch isOutput := redirect.N == nil || redirect.N.Value == "1"; {
		case !isOutput:
			continue
		case redirect.Op == syntax.DplOut || target == "/dev/null":
		case err != nil || redirect.Op != syntax.RdrOut || out.recipe != nil && (out.recipe.Helm == nil || out.recipe.Kustomize != ""):
			return errTooComplex
		case out.recipe != nil:
			r.writtenChart, out.recipe.HelmOutput = out.recipe, path.Join(r.dir, target)
		default:
			r.written[r.resolve(target)] = out.text
		}
		return nil
	}
	if out.recipe != nil {
		r.outputs = append(r.outputs, *out.recipe)
	}
	r.hasPrinted = r.hasPrinted || out.text != ""
	return nil
}

func (r *reader) resolve(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(r.dir, name)
}
