package mention

import (
	"path"
	"regexp"
	"strings"
)

var (
	justVariable  = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][\w-]*)\s*:=\s*`)
	justRecipe    = regexp.MustCompile(`^@?[A-Za-z_][\w-]*((?:\s+[$*+]*[\w-]+(?:=(?:'[^']*'|"[^"]*"|\S+?))?)*)\s*:(?:[^=]|$)`)
	justParameter = regexp.MustCompile(`([\w-]+)(?:=('[^']*'|"[^"]*"|\S+))?`)
	justTerm      = regexp.MustCompile(`^\s*('[^']*'|"[^"]*"|` + "`[^`]*`" + `|[\w-]+(?:\(\))?|[/+])`)
	justDirectory = regexp.MustCompile(`working-directory|no-cd`)
)

type justRecipeText struct {
	parameters text
	body       []text
	// script is set when one shell runs the whole body.
	script bool
}

func (s *scanner) justfile() {
	// An imported file runs where its importer does, and a setting can move any recipe.
	dir := dirOf(s.file.path)
	if path.Ext(s.file.path) == ".just" || justDirectory.MatchString(s.file.content) {
		dir = made(".")
	}
	sh := s.newShell(dir)
	sh.setAll(variables{"ROOT_DIR": scalar(dir), "TASKFILE_DIR": scalar(dirOf(s.file.path))})
	s.lineComments(s.file.text())
	var recipes []*justRecipeText
	var current *justRecipeText
	script := false
	for _, line := range logicalLines(s.file.text()) {
		if line.s == "" || isBlank(line.s[0]) {
			if line = line.trimLeft(blanks); current != nil && line.s != "" {
				current.body = append(current.body, line)
			}
			continue
		}
		current, script = nil, script || line.s[0] == '[' && strings.Contains(line.s, "script")
		if groups := justVariable.FindStringSubmatch(line.s); groups != nil {
			sh.set(variableName(groups[1]), sh.evaluate(justExpression(line.from(len(groups[0])))))
		} else if groups := justRecipe.FindStringSubmatchIndex(line.s); groups != nil {
			current = &justRecipeText{parameters: line.slice(groups[2], groups[3]), script: script}
			recipes, script = append(recipes, current), false
		}
	}
	scripts := strings.Contains(s.file.content, "set default-script")
	for _, recipe := range recipes {
		recipe.script = recipe.script || scripts
		sh.subshell(func() { sh.justRecipe(recipe) })
	}
}

func (sh *shell) justRecipe(recipe *justRecipeText) {
	for _, groups := range justParameter.FindAllStringSubmatchIndex(recipe.parameters.s, -1) {
		values := scalar(made(anyText))
		if groups[4] >= 0 {
			values = union(sh.evaluate(justExpression(recipe.parameters.slice(groups[4], groups[5]))), values...)
		}
		sh.set(variableName(recipe.parameters.s[groups[2]:groups[3]]), values)
	}
	body := expandTemplates(join(recipe.body, "\n"))
	switch shebang := strings.HasPrefix(body.s, "#!"); {
	case shebang && !shellShebang.MatchString(body.s):
		// It is written in another language.
	case shebang || recipe.script:
		sh.run(body)
	default:
		for _, line := range body.split("\n") {
			sh.subshell(func() { sh.run(recipeLine(line)) })
		}
	}
}

// justExpression rewrites strings, variables and commands that + or / joins as shell text.
func justExpression(t text) text {
	var parts []text
	for {
		groups := justTerm.FindStringSubmatchIndex(t.s)
		if groups == nil {
			break
		}
		term := t.slice(groups[2], groups[3])
		switch t = t.from(groups[1]); term.s[0] {
		case '\'', '"':
			parts = append(parts, term.slice(1, len(term.s)-1))
		case '`', '/':
			parts = append(parts, term)
		case '+':
		default:
			parts = append(parts, expandTemplates(made("{{"+term.s+"}}")))
		}
	}
	if rest := t.trimLeft(blanks); rest.s != "" && rest.s[0] != '#' {
		return made(anyText)
	}
	return concat(parts...)
}
