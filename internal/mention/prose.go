package mention

import (
	"path"
	"regexp"
	"strings"
	"unicode"
)

// wordBreaks end a path in running text.
const wordBreaks = blanks + "\"'`()[],;|="

var (
	toolName = regexp.MustCompile(`\b(flux|kubectl|oc|argocd) `)
	// placeholder matches what documents write for the reader to fill in.
	placeholder = regexp.MustCompile(`<[\w][\w ./|-]*>|\{\{.*?\}\}`)
	// leadingVariable matches a variable or placeholder that stands for a directory.
	leadingVariable = regexp.MustCompile(`^(\$\w+|\$?\{+[^/]*\}|<[^/]*>|\.\.\.|…)/`)
)

// prose records every word that could be a path.
func (s *scanner) prose(t text) {
	for _, word := range t.fields(wordBreaks) {
		if !strings.ContainsAny(word.s, "/.") || strings.Contains(word.s, "://") {
			continue
		}
		word = word.trimLeft("*@>“‘（")
		if variable := leadingVariable.FindString(word.s); variable != "" {
			word = concat(made(anyText+"/"), word.from(len(variable)))
		}
		word = word.slice(0, pathEnd(word.s))
		if word = word.trimRight(".:!?*>"); strings.Contains(word.s, "/") || hasExtension(word.s) {
			s.addPath(pathUse{path: word, prose: true})
		}
	}
}

// pathEnd finds the line number, anchor, tag or foreign punctuation that follows a path.
func pathEnd(word string) int {
	for i, r := range word {
		rest := word[i:]
		if r == '#' || r == '\\' || r > unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) ||
			r == ':' && strings.IndexAny(rest, "0123456789") == 1 || strings.HasPrefix(rest, "</") || strings.HasPrefix(rest, "<br") {
			return i
		}
	}
	return len(word)
}

// hasExtension reports whether a name ends as a file's does, and not as a version does.
func hasExtension(name string) bool {
	extension := path.Ext(name)
	return len(extension) > 2 && len(extension) <= 10 && extension[1] >= 'a' && extension[1] <= 'z'
}

// comment records the paths and commands in one comment.
func (s *scanner) comment(t text) {
	if strings.Contains(t.s, "gitopsvet:ignore") {
		return
	}
	s.prose(t)
	for i, part := range t.split("`") {
		if tool := findTool(part.s); tool != nil {
			command := part.from(tool[0])
			if end := strings.IndexAny(command.s, "()'\""); end >= 0 && strings.ContainsAny(part.s[:tool[0]], "('\"") {
				command = command.slice(0, end)
			}
			sh := s.exampleShell()
			sh.inSentence = i%2 == 0 && strings.TrimSpace(part.s[:tool[0]]) != ""
			s.example(sh, command.trimRight(".,:; "))
		}
	}
}

// findTool finds the start of a command. Few comments hold one, and the expression is slow.
func findTool(s string) []int {
	if !strings.Contains(s, "flux ") && !strings.Contains(s, "kubectl ") && !strings.Contains(s, "oc ") && !strings.Contains(s, "argocd ") {
		return nil
	}
	return toolName.FindStringIndex(s)
}

// lineComments records the comments that have a line to themselves.
func (s *scanner) lineComments(t text) {
	for _, line := range t.split("\n") {
		if line = line.trimLeft(blanks); strings.HasPrefix(line.s, "#") && !strings.HasPrefix(line.s, "#!") {
			s.comment(line.trimLeft("#"))
		}
	}
}

func (s *scanner) exampleShell() *shell {
	sh := s.newShell(made("."))
	sh.runs = false
	return sh
}

// example follows commands that are written for a reader to run.
func (s *scanner) example(sh *shell, t text) {
	lines := t.replace(placeholder.FindAllStringIndex(t.s, -1), func(text) text { return made(anyText) }).split("\n")
	for i, line := range lines {
		line = line.trimLeft(blanks)
		for _, prompt := range []string{"$ ", "% ", "> ", "❯ "} {
			if strings.HasPrefix(line.s, prompt) {
				lines[i] = line.from(len(prompt))
			}
		}
	}
	sh.run(join(lines, "\n"))
}

var (
	pastBefore = regexp.MustCompile(`(?i)\b((ported|moved|moving|migrated|renamed|copied|extracted|split|converted|adapted)\b[^.;]{0,30}\b(from|out of)|formerly|previously|originally|used to|replace[sd]|supersedes|was|were|old|former)\b[^.;/]{0,25}$`)
	pastAfter  = regexp.MustCompile(`(?i)^\S*\s+(\w+\s+){0,2}\(?(was|were|moved to|renamed to|→|->)`)
	pastNearby = regexp.MustCompile(`(?i)(^|[\s(*])(removed|deleted|retired|decommissioned|dropped|gone|no longer|does not exist|doesn't exist)($|[\s).,;:*])`)
)

// tellsHistory reports whether the words around a path say that it is gone.
func tellsHistory(before, after string) bool {
	const reach = 300
	before, after = before[max(0, len(before)-reach):], after[:min(len(after), reach)]
	before = before[:strings.LastIndexAny(before, wordBreaks)+1]
	return pastBefore.MatchString(before) || pastAfter.MatchString(after) || pastNearby.MatchString(before+after)
}
