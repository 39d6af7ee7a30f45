package mention

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	blanks = " \t\n"
	// maxValue is the length past which an expansion is taken as unknown.
	maxValue = 16 << 10
	// elsewhere is a directory outside the repository.
	elsewhere = "/elsewhere"
)

var (
	braceList         = regexp.MustCompile(`\{[\w./-]+(,[\w./-]+){1,31}\}`)
	toolVariables     = set("KUBECTL FLUX ARGOCD")
	topVariable       = regexp.MustCompile(`^(?i)((git|repo|project)_?)?(root|top)(_?dir|_?path)?$|^(repo|project)_(dir|path)$|^(GITHUB_WORKSPACE|CI_WORKSPACE|CI_PROJECT_DIR)$`)
	elsewhereVariable = regexp.MustCompile(`^HOME$|^XDG_|(?i)(^|_)te?mp`)
)

// eachChoice calls expand once for each value that the variables in it may have. The nth call sees the
// nth value of each, which keeps together what one branch assigned and avoids a product.
func (sh *shell) eachChoice(expand func()) {
	choice, choices := sh.choice, sh.choices
	for sh.choice, sh.choices = 0, 1; sh.choice < sh.choices && sh.spend(1); sh.choice++ {
		expand()
	}
	sh.choice, sh.choices = choice, choices
}

func (sh *shell) choose(values []value) value {
	sh.choices = max(sh.choices, len(values))
	return values[min(sh.choice, len(values)-1)]
}

func (sh *shell) lookup(name string) value {
	if values := sh.vars[name]; len(values) > 0 {
		return sh.choose(values)
	}
	if name == "*" {
		return sh.lookup("@")
	}
	guess := anyText
	switch n, err := strconv.Atoi(name); {
	case err == nil && n > 0:
		arguments := sh.lookup("@").items
		// An unknown argument may stand for any number of them.
		if n <= len(arguments) {
			return value{items: arguments[n-1 : n]}
		} else if len(arguments) == 0 || arguments[len(arguments)-1].known() {
			guess = ""
		}
	case toolVariables[name]:
		guess = strings.ToLower(name)
	case topVariable.MatchString(name):
		guess = top
	case elsewhereVariable.MatchString(name):
		guess = elsewhere
	}
	return value{items: []text{made(guess)}}
}

func (sh *shell) dir() text { return join(sh.lookup("PWD").items, " ") }

func (sh *shell) textAt(from, to syntax.Pos) text {
	end := min(int(to.Offset()), len(sh.script.s))
	return sh.script.slice(min(int(from.Offset()), end), end)
}

// literal finds a node's text in the script. The parser drops escaped line ends, so it may not be there.
func (sh *shell) literal(at syntax.Pos, s string) text {
	rest := sh.script.from(min(int(at.Offset()), len(sh.script.s)))
	if i := strings.Index(rest.s[:min(len(rest.s), len(s)+2)], s); i >= 0 {
		return rest.slice(i, i+len(s))
	}
	return made(s)
}

// word expands a word without splitting it.
func (sh *shell) word(word *syntax.Word) text {
	if word == nil {
		return text{}
	}
	e := expansion{shell: sh}
	e.parts(word.Parts, true)
	e.endField()
	return join(e.fields, " ")
}

// fields expands words as the arguments of a command.
func (sh *shell) fields(words []*syntax.Word) []text {
	e := expansion{shell: sh}
	for _, word := range words {
		if word != nil {
			e.parts(word.Parts, false)
			e.endField()
		}
	}
	var fields []text
	for _, field := range e.fields {
		fields = append(fields, expandBraces(field)...)
	}
	return fields
}

// expandBraces expands the first list of plain words, as in apps/{a,b}.
func expandBraces(t text) []text {
	if strings.Contains(t.s, ",") {
		if list := braceList.FindStringIndex(t.s); list != nil {
			fields := t.slice(list[0]+1, list[1]-1).split(",")
			for i, item := range fields {
				fields[i] = concat(t.slice(0, list[0]), item, t.from(list[1]))
			}
			return fields
		}
	}
	return []text{t}
}

// expansion collects fields. The last one is open, in pieces.
type expansion struct {
	*shell
	fields, pieces []text
}

func (e *expansion) endField() {
	if len(e.pieces) > 0 {
		e.fields, e.pieces = append(e.fields, concat(e.pieces...)), nil
	}
}

func (e *expansion) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			t := e.literal(part.Pos(), part.Value)
			if !quoted {
				t = concat(t.split(`\`)...)
			}
			e.pieces = append(e.pieces, t)
		case *syntax.SglQuoted:
			e.pieces = append(e.pieces, e.literal(part.Pos(), part.Value))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.pieces = append(e.pieces, text{})
			}
			e.parts(part.Parts, true)
		case *syntax.ParamExp:
			e.add(e.parameter(part), quoted)
		case *syntax.CmdSubst:
			e.add([]text{e.substitute(part.Stmts)}, quoted)
		case *syntax.ProcSubst:
			e.substitute(part.Stmts)
			e.pieces = append(e.pieces, made(elsewhere))
		default:
			e.pieces = append(e.pieces, made(anyText))
		}
	}
}

func (e *expansion) add(items []text, quoted bool) {
	for i, item := range items {
		if i > 0 {
			e.endField()
		}
		if !e.spend(len(item.s)+statementCost) || len(item.s) > maxValue {
			e.pieces = append(e.pieces, made(anyText))
			return
		}
		if quoted {
			e.pieces = append(e.pieces, item)
			continue
		}
		for j, field := range item.fields(blanks) {
			if j > 0 || field.s[0] != item.s[0] {
				e.endField()
			}
			e.pieces = append(e.pieces, field)
		}
	}
}

func (sh *shell) index(index syntax.ArithmExpr) text {
	if word, ok := index.(*syntax.Word); ok {
		return sh.word(word)
	}
	// A bare key such as my-app parses as arithmetic.
	return sh.textAt(index.Pos(), index.End())
}

func (sh *shell) parameter(p *syntax.ParamExp) []text {
	if p.Param == nil || p.Length || p.Slice != nil || p.Repl != nil || p.Excl && p.Index == nil || sh.depth > maxDepth {
		return []text{made(anyText)}
	}
	sh.depth++
	defer func() { sh.depth-- }()
	v := sh.lookup(p.Param.Value)
	items := v.items
	switch {
	case p.Excl && len(v.keys) == 0:
		return []text{made(anyText)}
	case p.Excl:
		return v.keys
	case p.Index != nil:
		items = sh.element(v, sh.index(p.Index).s)
	}
	if p.Exp == nil {
		return items
	}
	return []text{sh.operate(p, join(items, " "))}
}

func (sh *shell) element(v value, index string) []text {
	if index == "@" || index == "*" {
		return v.items
	}
	i := slices.IndexFunc(v.keys, func(key text) bool { return key.s == index })
	if n, err := strconv.Atoi(index); err == nil && len(v.keys) == 0 {
		i = n
	}
	if i >= 0 && i < len(v.items) {
		return v.items[i : i+1]
	}
	values := scalar(made(anyText))
	if !strings.Contains(index, anyText) {
		return values[0].items
	}
	for _, item := range v.items[:min(len(v.items), maxAlternatives)] {
		values = append(values, scalar(item)...)
	}
	return sh.choose(values).items
}

func (sh *shell) operate(p *syntax.ParamExp, t text) text {
	switch op := p.Exp.Op; op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		values := scalar(t)
		if t.s == "" {
			values = scalar(sh.word(p.Exp.Word))
		} else if t.s == anyText || len(sh.vars[p.Param.Value]) == 0 && t.start() == 0 {
			values = append(scalar(sh.word(p.Exp.Word)), scalar(made(anyText))...)
		}
		if op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull {
			sh.set(p.Param.Value, values)
		}
		return sh.choose(values).items[0]
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return t
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if glob := sh.word(p.Exp.Word); t.known() && glob.known() && sh.spend(len(t.s)*len(t.s)*len(glob.s)/8) {
			return remove(t, glob.s, op)
		}
	}
	return made(anyText)
}

// remove is ${t#glob} and its three relatives.
func remove(t text, glob string, op syntax.ParExpOperator) text {
	for n := range len(t.s) + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix {
			n = len(t.s) - n
		}
		removed, rest := t.s[:n], t.from(n)
		if op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix {
			removed, rest = t.s[len(t.s)-n:], t.slice(0, len(t.s)-n)
		}
		if matches(glob, removed) {
			return rest
		}
	}
	return t
}

// matches matches a shell pattern, in which a star also matches slashes.
func matches(glob, s string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(s, "/", "\x00"))
	return matched
}

// substitute follows a command substitution, and gives its output if that is a path that a script can compute.
func (sh *shell) substitute(stmts []*syntax.Stmt) text {
	outer := sh.output
	sh.output = made(anyText)
	sh.subshell(func() { sh.statements(stmts) })
	output := sh.output
	sh.output = outer
	return output
}

// outputOf returns what the commands that scripts find their way with would print.
func (sh *shell) outputOf(program string, args []text) text {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg text) bool { return strings.HasPrefix(arg.s, "-") })
	switch {
	case program == "pwd":
		return sh.dir()
	case program == "mktemp":
		return made(elsewhere)
	case program == "git" && hasWord(args, "--show-toplevel"):
		return made(top)
	case len(operands) != 1:
		return made(anyText)
	}
	operand := operands[0].trimRight("/")
	slash := strings.LastIndexByte(operand.s, '/')
	switch {
	case program == "realpath" || program == "readlink":
		return within(sh.dir(), operand)
	case program == "dirname" && operand.known() && strings.HasPrefix(operand.s, top):
		return made(path.Dir(path.Clean(operand.s)))
	case program == "dirname" && slash > 0:
		return operand.slice(0, slash)
	case program == "basename":
		return operand.from(slash + 1)
	}
	return made(anyText)
}

func hasWord(args []text, words ...string) bool {
	return slices.ContainsFunc(args, func(arg text) bool { return slices.Contains(words, arg.s) })
}

// set makes a set of the words in a list.
func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
