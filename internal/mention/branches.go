package mention

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	fileTests = set("-e -f -d -r -s -x -L -h")
	// givesUp matches the names that scripts give to a function that prints a message and exits.
	givesUp = regexp.MustCompile(`(?i)(^|[_:-])(die|fatal|fail|abort|bail)($|[_:-])`)
)

func (sh *shell) binary(cmd *syntax.BinaryCmd) {
	rest := []*syntax.Stmt{cmd.Y}
	switch cmd.Op {
	case syntax.AndStmt:
		sh.chain(cmd.X, rest, nil)
	case syntax.OrStmt:
		tolerant := sh.tolerant
		sh.tolerant = tolerant || slices.Contains([]string{"true", ":"}, programOf(cmd.Y))
		sh.chain(cmd.X, nil, rest)
		sh.tolerant = tolerant
	default:
		sh.subshell(func() { sh.statement(cmd.X) })
		sh.input = text{}
		sh.subshell(func() { sh.statement(cmd.Y) })
		sh.output = made(anyText)
	}
}

// chain follows && and ||. After a command that is no test, it expects that command to succeed.
func (sh *shell) chain(first *syntax.Stmt, then, otherwise []*syntax.Stmt) {
	if isTest(first, maxAlternatives) {
		sh.branch([]*syntax.Stmt{first}, then, otherwise)
		return
	}
	var asked []string
	switch {
	case len(otherwise) > 0:
		asked = sh.probe([]*syntax.Stmt{first}, conditionOf(then, otherwise))
	case discardsOutput(first):
		asked = sh.probe([]*syntax.Stmt{first}, condition{isTested: true, stopsOnFailure: sh.condition.stopsOnFailure})
	default:
		sh.statement(first)
	}
	sh.withPresent(asked, then)
	if len(otherwise) > 0 && leaves(otherwise) && !first.Negated {
		sh.present = append(sh.present, asked...)
	}
	if len(otherwise) > 0 {
		output := sh.output
		sh.either(func() {}, func() { sh.statements(otherwise) })
		sh.output = output
	}
}

func (sh *shell) ifClause(clause *syntax.IfClause) {
	var otherwise []*syntax.Stmt
	switch {
	case clause.Else != nil && len(clause.Else.Cond) == 0:
		otherwise = clause.Else.Then
	case clause.Else != nil:
		otherwise = []*syntax.Stmt{{Cmd: clause.Else, Position: clause.Else.Position}}
	}
	sh.branch(clause.Cond, clause.Then, otherwise)
}

// branch follows a condition and what depends on it.
func (sh *shell) branch(condition, then, otherwise []*syntax.Stmt) {
	canHold, canFail := true, true
	var inThen, inOtherwise []string
	if len(condition) == 1 && isSimpleTest(condition[0]) {
		canHold, canFail = false, false
		sh.at = sh.textAt(condition[0].Pos(), condition[0].End()).start()
		sh.eachChoice(func() {
			words, negated := sh.simpleTest(condition[0])
			holds, known := compare(words)
			canHold, canFail = canHold || !known || holds != negated, canFail || !known || holds == negated
			if negated {
				sh.fileTest(words, otherwise, then)
			} else {
				sh.fileTest(words, then, otherwise)
			}
		})
	} else {
		inThen = sh.probe(condition, conditionOf(then, otherwise))
		if len(condition) == 1 && condition[0].Negated {
			inThen, inOtherwise = nil, inThen
		}
	}
	switch {
	case !canFail:
		sh.statements(then)
	case !canHold:
		sh.statements(otherwise)
	default:
		sh.either(func() { sh.withPresent(inThen, then) }, func() { sh.withPresent(inOtherwise, otherwise) })
		sh.output = made(anyText)
	}
	if leaves(then) {
		sh.present = append(sh.present, inOtherwise...)
	}
}

// fileTest tells from the two branches whether a script demands a file, forbids it or can do without.
func (sh *shell) fileTest(words []text, ifPresent, ifMissing []*syntax.Stmt) {
	switch {
	case len(words) != 2 || !fileTests[words[0].s]:
		sh.test(words)
	case fails(ifMissing):
		sh.usePath(words[1], needed)
	case fails(ifPresent):
		sh.usePath(words[1], absent)
	default:
		sh.usePath(words[1], optional)
	}
}

// test records the files of a test whose branches are not known.
func (sh *shell) test(words []text) {
	for i := 1; i < len(words); i++ {
		switch {
		case !fileTests[words[i-1].s]:
		case i > 1 && words[i-2].s == "!":
			sh.usePath(words[i], absent)
		case sh.condition.isTested || len(words) > 2:
			sh.usePath(words[i], optional)
		default:
			sh.usePath(words[i], needed)
		}
	}
}

// fails reports whether a branch ends the script with an error.
func fails(stmts []*syntax.Stmt) bool {
	return slices.ContainsFunc(stmts, func(stmt *syntax.Stmt) bool {
		switch cmd := stmt.Cmd.(type) {
		case *syntax.Block:
			return fails(cmd.Stmts)
		case *syntax.CallExpr:
			if programOf(stmt) == "exit" {
				return len(cmd.Args) > 1 && cmd.Args[1].Lit() != "0"
			}
			return slices.ContainsFunc(cmd.Args, func(word *syntax.Word) bool { return givesUp.MatchString(word.Lit()) })
		}
		return false
	})
}

func programOf(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func isSimpleTest(stmt *syntax.Stmt) bool {
	_, ok := stmt.Cmd.(*syntax.TestClause)
	return ok || programOf(stmt) == "[" || programOf(stmt) == "test"
}

func isTest(stmt *syntax.Stmt, depth int) bool {
	if chain, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && depth > 0 {
		return isTest(chain.X, depth-1) && isSimpleTest(chain.Y)
	}
	return isSimpleTest(stmt)
}

// simpleTest returns the words between a test's brackets, less a leading negation.
func (sh *shell) simpleTest(stmt *syntax.Stmt) (words []text, negated bool) {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.TestClause:
		words = sh.testWords(cmd.X)
	case *syntax.CallExpr:
		words = withoutBracket(sh.fields(cmd.Args[1:]))
	}
	if len(words) > 0 && len(words) <= 4 && words[0].s == "!" {
		return words[1:], !stmt.Negated
	}
	return words, stmt.Negated
}

func withoutBracket(words []text) []text {
	if n := len(words); n > 0 && words[n-1].s == "]" {
		return words[:n-1]
	}
	return words
}

// testWords spells a [[ ]] expression as the arguments of test.
func (sh *shell) testWords(expr syntax.TestExpr) []text {
	if sh.depth > maxDepth {
		return nil
	}
	sh.depth++
	defer func() { sh.depth-- }()
	switch expr := expr.(type) {
	case *syntax.Word:
		return []text{sh.word(expr)}
	case *syntax.ParenTest:
		return sh.testWords(expr.X)
	case *syntax.UnaryTest:
		return append([]text{made(expr.Op.String())}, sh.testWords(expr.X)...)
	case *syntax.BinaryTest:
		return slices.Concat(sh.testWords(expr.X), []text{made(expr.Op.String())}, sh.testWords(expr.Y))
	}
	return nil
}

// compare decides a test that compares known strings.
func compare(words []text) (holds, known bool) {
	switch {
	case slices.ContainsFunc(words, func(word text) bool { return !word.known() }):
		return false, false
	case len(words) == 2 && (words[0].s == "-n" || words[0].s == "-z"):
		return (words[1].s == "") == (words[0].s == "-z"), true
	case len(words) == 3 && slices.Contains([]string{"=", "==", "!="}, words[1].s):
		return matches(words[2].s, words[0].s) == (words[1].s != "!="), true
	}
	return false, false
}

func (sh *shell) caseClause(clause *syntax.CaseClause) {
	reached := make([]bool, len(clause.Items))
	fallsThrough := false
	sh.eachChoice(func() {
		subject := sh.word(clause.Word)
		for i, item := range clause.Items {
			for _, word := range item.Patterns {
				glob := sh.word(word)
				sure := glob.s == "*" || subject.known() && matches(glob.s, subject.s)
				reached[i] = reached[i] || sure || strings.Contains(subject.s+glob.s, anyText)
				if sure {
					return
				}
			}
		}
		fallsThrough = true
	})
	var branches []func()
	if fallsThrough || !slices.Contains(reached, true) {
		branches = append(branches, func() {})
	}
	for i, item := range clause.Items {
		if reached[i] {
			branches = append(branches, func() { sh.statements(item.Stmts) })
		}
	}
	sh.either(branches...)
	sh.output = made(anyText)
}
