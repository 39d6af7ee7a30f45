package mention

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// template matches an expression of Task, just or GitHub Actions.
	template = regexp.MustCompile(`(?s)\$\{\{.*?\}\}|\{\{.*?\}\}`)
	// templateVariable matches one that gives a variable, perhaps with a default.
	templateVariable = regexp.MustCompile(`^(?:\.|env\.)?([A-Za-z_][\w.-]*)(?:\s*(?:\| *default|\|\|) +["']([\w./-]*)["'])?$`)
	templateKeyword  = set("end else")
	// templateFunctions are the functions of just that give a directory, and the variables that hold it.
	templateFunctions = map[string]string{
		"justfile_directory()": "ROOT_DIR", "justfile_dir()": "ROOT_DIR",
		"source_directory()": "TASKFILE_DIR", "source_dir()": "TASKFILE_DIR", "github.workspace": "GITHUB_WORKSPACE",
	}
)

// variableName turns a name that a task runner allows into one that the shell does.
var variableName = strings.NewReplacer("-", "_", ".", "_").Replace

// expandTemplates rewrites each expression as a shell variable, or as unknown text.
func expandTemplates(t text) text {
	return t.replace(template.FindAllStringIndex(t.s, -1), func(match text) text {
		expression := match.trimLeft("$").trim("{}-" + blanks)
		if name, ok := templateFunctions[expression.s]; ok {
			return made("${" + name + "}")
		}
		groups := templateVariable.FindStringSubmatchIndex(expression.s)
		if groups == nil || templateKeyword[expression.s] {
			return made(anyText)
		}
		name := variableName(expression.s[groups[2]:groups[3]])
		if groups[4] < 0 {
			return made("${" + name + "}")
		}
		return concat(made("${"+name+":-"), expression.slice(groups[4], groups[5]), made("}"))
	})
}

func withoutTemplates(t text) text {
	return t.replace(template.FindAllStringIndex(t.s, -1), func(text) text { return made(anyText) })
}

// evaluate returns the values of some text in which only variables and command substitutions are special.
func (sh *shell) evaluate(t text) []value {
	word, err := syntax.NewParser().Document(shallowReader{strings.NewReader(t.s)})
	if err != nil || !sh.spend(len(t.s)+parseCost) {
		return scalar(made(anyText))
	}
	outer := sh.script
	sh.script = t
	var values []value
	sh.eachChoice(func() {
		expanded := sh.word(word)
		sh.mention(expanded)
		values = union(values, scalar(expanded)...)
	})
	sh.script = outer
	return values
}

// enter makes a task's directory the working directory, if it gives one.
func (sh *shell) enter(dir text, n need) {
	if dir.s == "" {
		return
	}
	var dirs []value
	for _, v := range sh.evaluate(dir) {
		sh.usePath(v.items[0], n)
		dirs = union(dirs, scalar(within(sh.dir(), v.items[0]))...)
	}
	sh.set("PWD", dirs)
}
