package report

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/mask"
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

var severityTitles = map[lint.Severity]string{lint.Error: "Blocking", lint.Warning: "Check before merging", lint.Note: "Notes"}

// writeMarkdown orders the page by harm. It gives the findings the room that they need, and the diff what is left.
func writeMarkdown(w io.Writer, result *check.Result, options Options) error {
	title := headline(result, options.Plan)
	unseen := notCheckedSection(result.NotChecked, title)
	ending := waivedSection(waivedBefore(result)) + assumptionSection(listedAssumptions(result)) +
		"\n<sub>gitopsvet: " + prose(summary(result)) + "</sub>\n"

	page := "## " + prose(title) + "\n" + lossSection(result)
	page += fit(each(result.Notices, func(notice string) string { return "\n> " + sentence(notice) + "\n" }), maxSentence, "\n> And %d more.\n")
	page += options.ownPolicySection(result)
	addFindings := func(severity lint.Severity, reserved int) {
		page += options.review(result, severity, options.room()-len(page)-reserved-len(ending)-minSectionRoom)
	}
	addFindings(lint.Error, len(unseen))
	page += unseen
	addFindings(lint.Warning, 0)
	addFindings(lint.Note, 0)
	if plan := options.Plan; plan != nil && !plan.diff.Empty() {
		page += "\n### What changes: " + plan.tally() + "\n"
		page += plan.markdownDiff(options.room() - len(page) - len(ending))
	}
	return emit(w, page+ending)
}

// Failure is the Markdown for a check that could not run.
func Failure(cause error) string {
	return "## Not checked: gitopsvet could not run on this change.\n\nNo earlier verdict holds. The cause: " + prose(mask.Message(cause.Error())) + "\n"
}

// review words the findings of one severity, and stops before the first group that does not fit.
func (o Options) review(result *check.Result, severity lint.Severity, room int) string {
	all := ofSeverity(result, severity)
	if len(all) == 0 {
		return ""
	}
	section, left := "\n### "+severityTitles[severity]+"\n", len(all)
	findings, dropped := foldNotes(all)
	for _, group := range byAdvice(findings) {
		text := o.noteItems(group, dropped[group[0].Rule])
		if severity > lint.Note {
			text = o.findingItems(group, result)
		}
		if len(section)+len(text) > room {
			return fmt.Sprintf("%s\n**%s did not fit.** Run `gitopsvet` to see them all.\n", section, screen.Count(left, "more finding"))
		}
		section, left = section+text, left-len(group)-dropped[group[0].Rule]
	}
	return section
}

func (o Options) noteItems(group []check.Finding, alike int) string {
	text := "\n" + strings.TrimSuffix(fit(each(group, o.briefItem), maxFolded, "- and %d more\n"), "\n")
	text += fmt.Sprintf(" %s (%s)", sentence(group[0].Help), escape.Code(group[0].Rule))
	if alike > 0 {
		text += fmt.Sprintf(" And %d more like it.", alike)
	}
	return text + "\n"
}

func (o Options) briefItem(f check.Finding) string {
	return "- " + o.place(f.Location) + ": " + sentence(f.Message) + "\n"
}

// findingItems words some findings that have one remedy. It comes before the long list, to stay in sight.
func (o Options) findingItems(group []check.Finding, result *check.Result) string {
	inFull, brief := splitForBrevity(group)
	text, label := "", "Fix"
	for _, f := range inFull {
		text += o.findingItem(f, result)
	}
	switch {
	case len(brief) > 0:
		label = fmt.Sprintf("Fix for this and %d more like it", len(brief))
	case len(group) > 1:
		label = fmt.Sprintf("Fix for these %d", len(group))
	}
	text += "\n**" + label + ":** " + strings.TrimSpace(sentence(group[0].Help)+" "+sentence(fixHint(group[0]))) + "\n"
	if len(brief) > 0 {
		text += folded(fmt.Sprintf("The other %d", len(brief)), fit(each(brief, o.briefItem), maxFolded, "- and %d more\n"))
	}
	return text
}

// findingItem has the harm as its heading, then the place, the rest of the message and the evidence.
func (o Options) findingItem(f check.Finding, result *check.Result) string {
	heading := harm(f)
	text := fmt.Sprintf("\n#### %s (%s)\n\n", strings.TrimSuffix(sentence(heading), "."), escape.Code(f.Rule))
	rest, _ := strings.CutPrefix(f.Message, heading)
	text += strings.TrimSpace(sentence(strings.TrimLeft(rest, ";. ")) + " In " + o.place(f.Location))
	if code, ok := newSnippet(f.Location); ok {
		text += ":\n\n" + escape.Fence("text", strings.TrimSpace(code.number)+" | "+code.text+"\n")
	} else {
		text += ".\n"
	}
	evidence := strings.Join(each(f.Related[:min(len(f.Related), maxEvidence)], o.evidenceItem), "")
	if subjects := subjectsOf(f); subjects != "" {
		evidence += "- Affects: " + prose(subjects) + "\n"
	}
	if clusters := clustersOf(f, result); clusters != "" {
		evidence += "- Clusters: " + prose(clusters) + "\n"
	}
	if evidence == "" {
		return text
	}
	return text + "\n" + evidence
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
