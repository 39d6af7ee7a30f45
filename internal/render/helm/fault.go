package helm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// fault is why one run of the templates fails.
type fault struct {
	message string
	// template is the one that was running. Place and line are the innermost known position, perhaps in a helper.
	template, place string
	line            int
	// syntax is set where no dependency or cluster could help, and limit where the run was stopped.
	syntax, limit bool
	// isRefusal is set where the chart calls required or fail.
	isRefusal bool
}

var (
	position = regexp.MustCompile(`(?m)(?:^|\(|template: )([^\s():]+/templates/[^():\n]+):(\d+)`)
	// framing is what Helm and text/template put before the cause.
	framing = regexp.MustCompile(`(?s)^(?:parse|execution) error at \(.*?\): |^.*executing "[^"]*" at <[^\n]*?>:\s+(?:error calling \w+:\s+)?(?:template: )?`)
	// valueless matches the causes that text/template words from the template alone.
	valueless   = regexp.MustCompile(`^(\S+: )?(no template "|nil pointer evaluating|can't evaluate field|wrong type for value|wrong number of args|its output is not)`)
	failingCall = regexp.MustCompile(`(?s)^.*executing "[^"]*" at <([.$][^\s>]*)>:`)
)

func (c *chartFiles) templateFault(err error) *fault {
	if sandbox.IsLimit(err) {
		return &fault{message: err.Error(), limit: true}
	}
	text := err.Error()
	f := &fault{message: strings.Join(strings.Fields(framing.ReplaceAllString(text, "")), " "), syntax: strings.HasPrefix(text, "parse error")}
	f.isRefusal = strings.HasPrefix(text, "execution error")
	if call := failingCall.FindStringSubmatch(text); call != nil {
		f.message = call[1] + ": " + f.message
	}
	for _, found := range position.FindAllStringSubmatch(text, -1) {
		t, known := c.templates[found[1]]
		// The innermost place that the user can edit is the most useful.
		if known && (t.origin.Path != "" || c.templates[f.place].origin.Path == "") {
			f.template, f.place = cmp.Or(f.template, found[1]), found[1]
			f.line, _ = strconv.Atoi(found[2])
		}
	}
	return f
}

// outputFault is a document that a template gives and that can't be read. Its place is the last
// line up to the error that begins as exactly one of the template's lines does.
func (c *chartFiles) outputFault(name, document string, err *manifest.SyntaxError) *fault {
	if err.Message == manifest.ErrTooLarge.Error() {
		return &fault{message: "renders too much: " + err.Message, limit: true}
	}
	f := &fault{message: "its output is not a valid manifest: " + err.Message, template: name, place: name, line: 1}
	written := strings.Split(string(c.templates[name].text), "\n")
	rendered := strings.Split(document, "\n")
	for _, line := range slices.Backward(rendered[:min(err.Line, len(rendered))]) {
		key, _, _ := strings.Cut(line, ":")
		begins := func(s string) bool { return strings.HasPrefix(s, key+":") }
		if i := slices.IndexFunc(written, begins); i >= 0 && !slices.ContainsFunc(written[i+1:], begins) {
			f.line = i + 1
			break
		}
	}
	return f
}

func (c *chartFiles) failure(f *fault, values Values) repograph.Failure {
	message := f.message
	if !f.syntax && !valueless.MatchString(message) {
		message = c.withoutValues(message, values)
	}
	t, placed := c.templates[f.place]
	switch {
	case !placed:
		return repograph.Failure{Message: fmt.Sprintf("chart %s: %s", c.Name(), message)}
	case t.origin.Path == "":
		return repograph.Failure{Message: fmt.Sprintf("%s:%d: %s", f.place, f.line, message), Path: c.metadataPath}
	}
	isInSubchart := strings.Contains(f.place, "/charts/") // which a value may turn off
	return repograph.Failure{Message: t.origin.Path + ": " + message, Path: t.origin.Path, Line: f.line, WithAnyValues: f.syntax && !isInSubchart}
}

// withoutValues takes the values out of a message that a template made, since any may be a Secret's.
// A word that the templates hold themselves is part of the sentence.
func (c *chartFiles) withoutValues(message string, values Values) string {
	const shortest, longest = 4, 400
	secrets := append(texts(values), defaultTexts(c.Chart)...)
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, value := range secrets {
		quoted := strconv.Quote(value)
		for _, form := range []string{value, quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value))} {
			form = strings.Join(strings.Fields(form), " ")
			if len(value) >= shortest && form != "" && strings.Contains(message, form) && !c.mentions(form) {
				message = strings.ReplaceAll(message, form, "(a value)")
			}
		}
	}
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "..."
	}
	return message
}

// valuesFailure words an error from merging values, which goes on to quote the value.
func (c *chartFiles) valuesFailure(err error) repograph.Failure {
	cause, _, _ := strings.Cut(err.Error(), ": ")
	if name, mismatch := strings.CutPrefix(cause, "type mismatch on "); mismatch {
		cause = "the values for dependency " + name + " are not a mapping"
	}
	return repograph.Failure{Message: cause}
}
