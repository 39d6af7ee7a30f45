package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/lint"
)

var (
	githubLevels   = map[lint.Severity]string{lint.Error: "error", lint.Warning: "warning", lint.Note: "notice"}
	githubMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub keeps the result's order, the worst first, as a step shows only ten annotations of each level.
func writeGitHub(w io.Writer, result *check.Result, options Options) error {
	var out strings.Builder
	annotate := func(command string, lines []string) {
		if len(lines) == 0 {
			return
		}
		fmt.Fprintf(&out, "::%s::%s\n", command, githubMessage.Replace(strings.Join(each(lines, escape.Line), "\n")))
	}
	annotate("warning title=Lost data", lossLines(result))
	annotate("warning title=This change alters its own check", ownPolicyLines(result))
	annotate("warning title=Not checked", append(each(result.NotChecked, partText), commandsFor(result.NotChecked)...))
	annotate("warning title=Setup", result.Notices)
	for _, f := range result.Findings {
		at := anchor(f)
		lines := []string{anchoredMessage(f)}
		for _, related := range f.Related[:min(len(f.Related), maxEvidence)] {
			if related.Location.Path != "" {
				related.Message = fileLine(related.Location) + side(related.Location) + ": " + related.Message
			}
			lines = append(lines, related.Message)
		}
		annotate(fmt.Sprintf("%s file=%s,line=%d,col=%d,endColumn=%d,title=%s", githubLevels[f.Severity],
			githubProperty.Replace(escape.Line(at.Path)), at.Line, at.Column, at.Column+at.Width-1, f.Rule),
			append(lines, "help: "+f.Help))
	}
	out.WriteString(escape.Line(summary(result)) + "\n" + escape.Line(headline(result, options.Plan)) + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}
