package sandbox

import (
	"regexp"
	"strings"
)

// The functions that addCheckpoints calls.
const (
	checkpointName = "_checkpoint"
	tplTextName    = "_tplText"
)

// AddCheckpoints returns a template that calls the limiter in each loop and definition, after each
// assignment, and on the text that it hands to tpl. Its output and its line numbers stay the same.
func AddCheckpoints(template string) string { return addCheckpoints(template, "{{", "}}") }

func addCheckpoints(template, left, right string) string {
	var out strings.Builder
	for {
		open := strings.Index(template, left)
		if open < 0 {
			break
		}
		out.WriteString(template[:open+len(left)])
		template = template[open+len(left):]
		body := strings.TrimLeft(strings.TrimPrefix(template, "-"), " \t\r\n")
		length := scan(template, func(i, _ int) bool { return strings.HasPrefix(template[i:], right) })
		if strings.HasPrefix(body, "/*") {
			length = max(strings.Index(template, "*/"), 0)
		}
		if length == len(template) {
			break // the parser reports the unclosed action
		}
		action := template[:length]
		template = template[length:]
		if strings.HasPrefix(body, "/*") {
			out.WriteString(action)
			continue
		}
		action = wrapTplText(action)
		if needsCheckpoint(body, template) {
			// The checkpoint takes over the action's closing braces, with their trim marker.
			inner := strings.TrimSuffix(action, "-")
			action = inner + right + left + checkpointName + " " + action[len(inner):]
		}
		out.WriteString(action)
	}
	return out.String() + template
}

// emptyBody matches the rest of a definition that is empty, and so does not replace an earlier one.
var emptyBody = regexp.MustCompile(`^\}\}\s*(?:\{\{-?\s*/\*[^*]*\*/\s*-?\}\}\s*)*\{\{-?\s*end\b`)

func needsCheckpoint(body, after string) bool {
	word := body[:max(strings.IndexAny(body, " \t\r\n.(\"}>"), 0)]
	return word == "range" || (word == "define" || word == "block") && !emptyBody.MatchString(after) || strings.HasPrefix(body, "$")
}

// wrapTplText turns each "tpl TEXT" of an action into "tpl (_tplText TEXT)".
func wrapTplText(action string) string {
	if !strings.Contains(action, "tpl") {
		return action
	}
	const blank = " \t\r\n"
	call := scan(action, func(i, _ int) bool {
		return strings.HasPrefix(action[i:], "tpl") && (i == 0 || strings.ContainsRune(blank+"(|=", rune(action[i-1]))) &&
			i+3 < len(action) && strings.ContainsRune(blank, rune(action[i+3]))
	})
	if call == len(action) {
		return action
	}
	rest := strings.TrimLeft(action[call+3:], blank)
	end := scan(rest, func(i, depth int) bool { return depth == 0 && strings.ContainsRune(blank+"|)", rune(rest[i])) })
	if end == 0 {
		return action
	}
	return action[:len(action)-len(rest)] + "(" + tplTextName + " " + wrapTplText(rest[:end]) + ")" + wrapTplText(rest[end:])
}

// scan returns the first position outside quotes that passes a test, or else the length. The test
// is also given the depth of parentheses.
func scan(code string, found func(i, depth int) bool) int {
	var quote byte
	depth := 0
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case quote != 0 && quote != '`' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case found(i, depth):
			return i
		case c == '"' || c == '`' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return len(code)
}
