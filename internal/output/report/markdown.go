package report

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// A forge takes 65,536 characters. Sizes are counted in bytes, which are never fewer.
const (
	maxMarkdown = 59000
	maxFolded   = 8000
	maxSentence = 1000
)

var reviewSections = []struct {
	severity lint.Severity
	title    string
}{{lint.Error, "Blocking"}, {lint.Warning, "Check before merging"}, {lint.Note, "Notes"}}

// writeMarkdown gives the findings the room that they need, and the diff what is left.
func writeMarkdown(w io.Writer, result *check.Result, options Options) error {
	ending := waivedSection(result.Waived) + gapSection(listedGaps(result)) + assumptionSection(listedAssumptions(result)) +
		"\n<sub>" + prose(scope(result)) + "</sub>\n"
	paragraphs := []string{"## gitopsvet: " + verdict(result)}
	for _, caveat := range result.Caveats {
		paragraphs = append(paragraphs, "> "+sentence(caveat))
	}
	opening := strings.Join(paragraphs, "\n\n") + "\n"
	page := opening + options.review(result, options.room()-len(opening)-len(ending)-minSectionRoom)
	if plan := options.Plan; plan != nil && !plan.diff.Empty() {
		page += "\n### What changes: " + plan.tally() + "\n"
		page += plan.markdownDiff(options.room() - len(page) - len(ending))
	}
	return emit(w, page+ending)
}

func verdict(result *check.Result) string {
	errors, warnings := len(ofSeverity(result, lint.Error)), len(ofSeverity(result, lint.Warning))
	switch {
	case errors > 0:
		return screen.Count(errors, "problem") + " to fix before merging"
	case warnings > 0:
		return "nothing blocking, " + screen.Count(warnings, "warning") + " to check"
	case len(listedGaps(result)) > 0:
		return "no problems in what could be checked"
	}
	return "no problems found"
}

// review words the findings, the worst first, and stops before the one that does not fit.
func (o Options) review(result *check.Result, room int) string {
	var out strings.Builder
	left := len(result.Findings)
	for _, section := range reviewSections {
		heading := "\n### " + section.title + "\n"
		findings, dropped := foldNotes(ofSeverity(result, section.severity))
		for _, f := range findings {
			text := heading + o.reviewItem(f, result, dropped[f.Rule])
			if out.Len()+len(text) > room {
				return fmt.Sprintf("%s\n**%s did not fit.** Run `gitopsvet` to see them all.\n", &out, screen.Count(left, "more finding"))
			}
			out.WriteString(text)
			heading, left = "", left-1-dropped[f.Rule]
		}
	}
	return out.String()
}

func (o Options) reviewItem(f check.Finding, result *check.Result, alike int) string {
	if f.Severity == lint.Note {
		text := fmt.Sprintf("\n- %s: %s %s (%s)", o.place(f.Location), sentence(f.Message), sentence(f.Help), escape.Code(f.Rule))
		if alike > 0 {
			text += fmt.Sprintf(" And %d more like it.", alike)
		}
		return text + "\n"
	}
	text := fmt.Sprintf("\n#### %s in %s\n\n%s\n\n", f.Rule, o.place(f.Location), sentence(f.Message))
	if code, ok := newSnippet(f.Location); ok {
		text += escape.Fence("text", strings.TrimSpace(code.number)+" | "+code.text+"\n") + "\n"
	}
	text += strings.Join(each(f.Related[:min(len(f.Related), maxEvidence)], o.evidenceItem), "")
	if subjects := subjectsOf(f); subjects != "" {
		text += "- Affects: " + prose(subjects) + "\n"
	}
	if clusters := clustersOf(f, result); clusters != "" {
		text += "- Clusters: " + prose(clusters) + "\n"
	}
	return strings.TrimRight(text, "\n") + "\n\n**Fix:** " + strings.TrimSpace(sentence(f.Help)+" "+sentence(fixHint(f))) + "\n"
}

func (o Options) evidenceItem(related check.Related) string {
	if related.Location.Path == "" {
		return "- Why: " + prose(related.Message) + "\n"
	}
	return "- " + o.place(related.Location) + ": " + prose(related.Message) + "\n"
}

func waivedSection(waived []check.Waived) string {
	if len(waived) == 0 {
		return ""
	}
	return folded(fmt.Sprintf("Waived: %d", len(waived)), fit(each(waived, func(w check.Waived) string {
		return fmt.Sprintf("- %s for %s: %s\n", escape.Code(w.Rule), prose(screen.Some(w.Subjects)), prose(w.Reason))
	}), maxFolded, "- and %d more\n"))
}

func gapSection(gaps []affected.Gap) string {
	if len(gaps) == 0 {
		return ""
	}
	body := fit(each(gaps, func(g affected.Gap) string {
		return "- " + escape.Code(g.Owner) + ": " + prose(g.Reason) + "\n"
	}), maxFolded, "- and %d more\n")
	if hint := fetchHint(gaps); hint != "" {
		body += "\n" + hint + ".\n"
	}
	return folded("Not checked: "+screen.Count(len(gaps), "gap"), body)
}

// folded hides a body behind a title, which must hold no text of the repository's.
func folded(title, body string) string {
	return "\n<details>\n<summary>" + title + "</summary>\n\n" + body + "\n</details>\n"
}

// fit joins as many lines as there is room for, then a line that counts the rest.
func fit(lines []string, room int, rest string) string {
	for i, line := range lines {
		if room -= len(line); room < 0 {
			return strings.Join(lines[:i], "") + fmt.Sprintf(rest, len(lines)-i)
		}
	}
	return strings.Join(lines, "")
}

// place names a line of a file, as a link if the forge shows that file.
func (o Options) place(at check.Span) string {
	text, files := escape.Code(fileLine(at)), o.HeadURL
	if at.Revision == repograph.Base {
		files = o.BaseURL
	}
	if at.Repository != "" {
		return text + " (in " + escape.Code(at.Repository) + ")"
	}
	if files != "" {
		path := strings.NewReplacer("(", "%28", ")", "%29", "@", "%40").Replace((&url.URL{Path: at.Path}).EscapedPath())
		text = fmt.Sprintf("[%s](%s%s#L%d)", text, files, path, max(at.Line, 1))
	}
	return text + side(at)
}

func prose(text string) string { return escape.Prose(screen.Clip(text, maxSentence)) }

// sentence gives a message a capital, unless it starts with a name, and a full stop.
func sentence(text string) string {
	if text = prose(text); text == "" {
		return ""
	}
	if first, _, _ := strings.Cut(text, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasSuffix(text, "?") {
		return text
	}
	return strings.TrimSuffix(text, ".") + "."
}
