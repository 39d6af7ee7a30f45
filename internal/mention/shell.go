package mention

import (
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the depth of nested statements and calls, and the values that one variable may have.
const (
	maxDepth        = 200
	maxAlternatives = 32
)

// shell follows a script without running anything. It takes every branch that it can't rule out,
// inlines functions and sourced files, and records what each command names.
type shell struct {
	*scanner
	// runs is false for the commands in Markdown and comments.
	runs bool
	// inSentence is set where nothing marks the end of a command, so that only its first name counts.
	inSentence bool
	vars       variables
	// undo has the earlier value of each variable that was set, so that a branch costs only what it changes.
	undo      []binding
	functions map[string]*function
	// active holds the functions and files that are being followed, so that cycles end.
	active map[string]bool
	// script is the text that the syntax nodes point into, and at the statement that is being followed.
	script text
	at     position
	// input is the here-document that read gets, and output what the last command printed.
	input, output text
	locals        variables
	depth         int
	// condition is set where the script decides by a command's status, and tolerant where it ignores a failure.
	condition condition
	tolerant  bool
	// present has the names that a condition has found to exist on the way to this statement.
	present []string
	// choice selects one value of each variable, and choices counts those that an expansion met.
	choice, choices int
}

type function struct {
	body   *syntax.Stmt
	script text
	called bool
}

func (s *scanner) newShell(dir text) *shell {
	return &shell{
		scanner: s, runs: true, vars: variables{"PWD": scalar(dir)},
		functions: map[string]*function{}, active: map[string]bool{},
	}
}

// runFile follows a script from its start, and then the functions that it leaves to others to call.
func (sh *shell) runFile(file source) {
	sh.set("0", scalar(made(top+"/"+file.path)))
	sh.source(file)
	for _, name := range slices.Sorted(maps.Keys(sh.functions)) {
		if f := sh.functions[name]; !f.called && f.script.start() <= file.start+position(len(file.content)) {
			sh.subshell(func() { sh.call(name, nil) })
		}
	}
}

func (sh *shell) source(file source) {
	if key := "/" + file.path; !sh.active[key] {
		sh.active[key] = true
		outer := sh.vars["BASH_SOURCE"]
		sh.set("BASH_SOURCE", scalar(made(top+key)))
		sh.run(file.text())
		sh.set("BASH_SOURCE", outer)
		delete(sh.active, key)
	}
}

// run follows some shell text. After a syntax error, it goes on line by line.
func (sh *shell) run(script text) {
	if !sh.spend(len(script.s) + parseCost) {
		return
	}
	outer := sh.script
	defer func() { sh.script = outer }()
	sh.script = script
	if sh.runs {
		sh.lineComments(script)
	}
	done, failed := 0, false
	for stmt, err := range syntax.NewParser(syntax.KeepComments(sh.runs)).StmtsSeq(shallowReader{strings.NewReader(script.s)}) {
		if failed = failed || err != nil; !failed {
			sh.statement(stmt)
			done = min(int(stmt.End().Offset()), len(script.s))
		}
	}
	if failed && strings.Contains(script.s, "\n") {
		// Alone, a line of a here-document looks like a command, so nothing here is sure to run.
		runs := sh.runs
		sh.runs = false
		for _, line := range logicalLines(script.from(done)) {
			sh.run(line)
		}
		sh.runs = runs
	}
}

// shallowReader stops the parser before deep nesting overflows the stack, which no program survives.
type shallowReader struct{ *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 10_000
	if left := int64(r.Len()); left > 0 && left < r.Size() && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return r.Reader.Read(p)
}

// logicalLines splits text into lines, and joins each that ends in a backslash to the next.
func logicalLines(t text) []text {
	var lines, pending []text
	for _, line := range t.split("\n") {
		if strings.HasSuffix(line.s, `\`) {
			pending = append(pending, line.slice(0, len(line.s)-1))
			continue
		}
		lines, pending = append(lines, join(append(pending, line), " ")), nil
	}
	return append(lines, pending...)
}

func (sh *shell) statements(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		sh.statement(stmt)
	}
}

func (sh *shell) statement(stmt *syntax.Stmt) {
	if stmt == nil || sh.depth > maxDepth || !sh.spend(statementCost) {
		return
	}
	at, outer, input := sh.at, sh.condition, sh.input
	sh.depth++
	defer func() { sh.at, sh.condition, sh.input, sh.depth = at, outer, input, sh.depth-1 }()
	sh.at = sh.textAt(stmt.Pos(), stmt.End()).start()
	if stmt.Negated {
		sh.condition = outer.negated()
	}
	for _, comment := range stmt.Comments {
		sh.comment(sh.literal(comment.Hash, "#"+comment.Text).from(1))
	}
	for _, redirect := range stmt.Redirs {
		sh.redirect(redirect)
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		sh.callExpr(cmd)
	case *syntax.DeclClause:
		sh.declare(cmd)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			sh.functions[cmd.Name.Value] = &function{body: cmd.Body, script: sh.script}
		}
	case *syntax.Block:
		sh.statements(cmd.Stmts)
	case *syntax.Subshell:
		sh.subshell(func() { sh.statements(cmd.Stmts) })
	case *syntax.TimeClause:
		sh.statement(cmd.Stmt)
	case *syntax.BinaryCmd:
		sh.binary(cmd)
	case *syntax.IfClause:
		sh.ifClause(cmd)
	case *syntax.CaseClause:
		sh.caseClause(cmd)
	case *syntax.TestClause:
		sh.eachChoice(func() { sh.test(sh.testWords(cmd.X)) })
	case *syntax.WhileClause:
		// A loop that only ends once something exists waits for ever without it.
		sh.probe(cmd.Cond, condition{isTested: true, stopsOnFailure: cmd.Until, stopsOnSuccess: !cmd.Until})
		sh.either(func() { sh.statements(cmd.Do) }, func() {})
	case *syntax.ForClause:
		sh.forClause(cmd)
	}
}

func (sh *shell) forClause(loop *syntax.ForClause) {
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		sh.statements(loop.Do)
		return
	}
	var items []text
	sh.eachChoice(func() {
		if iter.InPos.IsValid() {
			items = append(items, sh.fields(iter.Items)...)
		} else {
			items = append(items, sh.lookup("@").items...)
		}
	})
	for _, item := range items {
		sh.mention(item)
		sh.set(iter.Name.Value, scalar(item))
		sh.statements(loop.Do)
	}
}

func (sh *shell) redirect(redirect *syntax.Redirect) {
	sh.eachChoice(func() {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			sh.input = sh.word(redirect.Hdoc)
			sh.hereDocument(sh.input)
		case syntax.WordHdoc:
			sh.input = sh.word(redirect.Word)
		case syntax.RdrIn:
			sh.input = text{}
			sh.usePath(sh.word(redirect.Word), needed)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			sh.usePath(sh.word(redirect.Word), created)
		default:
			sh.word(redirect.Word)
		}
	})
}

// hereDocument takes a manifest that a script holds for one that it applies.
func (sh *shell) hereDocument(body text) {
	for _, id := range declaredOwners(strings.ReplaceAll(body.s, anyText, "x")) {
		sh.names = append(sh.names, nameUse{kind: id.GroupKind(), name: made(id.Name), need: created, runs: sh.runs})
	}
	if sh.runs {
		sh.prose(body)
	}
}

// call follows a function's body. With nil for arguments, they are unknown.
func (sh *shell) call(name string, arguments []value) {
	f := sh.functions[name]
	f.called = true
	script, locals := sh.script, sh.locals
	sh.script, sh.locals, sh.active[name] = f.script, variables{"@": sh.vars["@"]}, true
	sh.set("@", arguments)
	sh.statement(f.body)
	sh.setAll(sh.locals)
	sh.script, sh.locals, sh.active[name] = script, locals, false
}
