package mention

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// condition says what a script does with the status of a command. The zero value is a command that is not tested.
type condition struct {
	isTested bool
	// stopsOnFailure and stopsOnSuccess are set if the script then ends with an error, or never goes on.
	stopsOnFailure, stopsOnSuccess bool
}

func conditionOf(then, otherwise []*syntax.Stmt) condition {
	return condition{isTested: true, stopsOnFailure: stops(otherwise), stopsOnSuccess: stops(then)}
}

func (c condition) negated() condition {
	return condition{isTested: true, stopsOnFailure: c.stopsOnSuccess, stopsOnSuccess: c.stopsOnFailure}
}

// probe follows some statements as a condition, and returns the names that they only ask after.
func (sh *shell) probe(stmts []*syntax.Stmt, as condition) (asked []string) {
	outer, known := sh.condition, len(sh.names)
	sh.condition = as
	sh.statements(stmts)
	sh.condition = outer
	for _, use := range sh.names[known:] {
		if use.need == probed {
			asked = append(asked, use.name.s)
		}
	}
	return asked
}

// withPresent follows a branch that runs only if some names exist.
func (sh *shell) withPresent(names []string, branch []*syntax.Stmt) {
	outer := sh.present
	sh.present = slices.Concat(outer, names)
	sh.statements(branch)
	sh.present = outer
}

// stops reports whether a branch ends the script or the function with an error.
func stops(stmts []*syntax.Stmt) bool {
	last := lastCommand(stmts)
	if last == nil {
		return false
	}
	switch last.Args[0].Lit() {
	case "false":
		return true
	case "return", "exit":
		return !leaves(stmts)
	}
	return fails(stmts)
}

// leaves reports whether a branch skips the rest of the script, function or loop, and is no error.
func leaves(stmts []*syntax.Stmt) bool {
	last := lastCommand(stmts)
	if last == nil {
		return false
	}
	switch last.Args[0].Lit() {
	case "continue":
		return true
	case "return", "exit":
		return len(last.Args) == 2 && last.Args[1].Lit() == "0"
	}
	return false
}

func lastCommand(stmts []*syntax.Stmt) *syntax.CallExpr {
	if len(stmts) == 0 || stmts[len(stmts)-1] == nil {
		return nil
	}
	switch cmd := stmts[len(stmts)-1].Cmd.(type) {
	case *syntax.Block:
		return lastCommand(cmd.Stmts)
	case *syntax.CallExpr:
		if len(cmd.Args) > 0 {
			return cmd
		}
	}
	return nil
}

// discardsOutput reports whether a command is run only for its status.
func discardsOutput(stmt *syntax.Stmt) bool {
	return stmt != nil && slices.ContainsFunc(stmt.Redirs, func(redirect *syntax.Redirect) bool {
		isStdout := redirect.N == nil || redirect.N.Value == "1"
		return isStdout && redirect.Word != nil && redirect.Word.Lit() == "/dev/null"
	})
}
