package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
)

// maxSilenced is how many edits of the config, and how many findings of one silencer, a terminal shows.
const maxSilenced = 10

var silencerNames = map[check.Silencer]string{
	check.ByConfig: "its edit of the config", check.ByComment: "a comment that it adds", check.ByTrailer: "its commit message",
}

// bySilencer gathers the findings that one waiver or the config silences.
func bySilencer(silenced []check.Silenced) [][]check.Silenced {
	return groupBy(silenced, func(s check.Silenced) [2]string { return [2]string{string(s.By), s.Reason} })
}

// silencerTitle returns `Waived by its commit message ("the shop has closed")`.
func silencerTitle(s check.Silenced) string {
	if s.Reason == "" {
		return "Hidden or lowered by " + silencerNames[s.By]
	}
	return fmt.Sprintf(`Waived by %s ("%s")`, silencerNames[s.By], s.Reason)
}

// silencedText is the finding that the reader would have had.
func silencedText(s check.Silenced, result *check.Result) string {
	text := s.Severity.String()
	if s.Now != 0 {
		text += ", now " + s.Now.String()
	}
	text += ": " + s.Message
	if len(s.Subjects) > 0 && !namesSubject(s.Message, s.Subjects[0]) {
		text += " (for " + screen.Some(s.Subjects) + ")"
	}
	if clusters := clustersOf(s.Finding, result); clusters != "" {
		text += " (in " + clusters + ")"
	}
	return text
}

// ownPolicyLines says all that a change does to its own check, for the formats that have only lines.
func ownPolicyLines(result *check.Result) []string {
	return slices.Concat(result.ConfigEdits, each(result.Silenced, func(s check.Silenced) string {
		return silencerTitle(s) + ": " + silencedText(s, result) + " [" + s.Rule + "]"
	}))
}

func (s *terminal) ownPolicy(result *check.Result) {
	if !result.AltersItsCheck() {
		return
	}
	list := func(indent string, lines []string) {
		for _, line := range lines[:min(len(lines), maxSilenced)] {
			s.Line(indent, s.Paint(line))
		}
		if len(lines) > maxSilenced {
			s.Line(indent, fmt.Sprintf("and %d more; --format json lists them", len(lines)-maxSilenced))
		}
	}
	s.Line(s.Paint("This change alters its own check:", color.Bold))
	list("  ", result.ConfigEdits)
	for _, group := range bySilencer(result.Silenced) {
		s.Line("  ", s.Paint(silencerTitle(group[0])), ":")
		list("    ", each(group, func(one check.Silenced) string { return silencedText(one, result) + " [" + one.Rule + "]" }))
	}
	s.Line()
}

// ownPolicySection is never folded, since it is what a reviewer would otherwise miss.
func (o Options) ownPolicySection(result *check.Result) string {
	if !result.AltersItsCheck() {
		return ""
	}
	var items []string
	for _, group := range bySilencer(result.Silenced) {
		items = append(items, "- "+prose(silencerTitle(group[0]))+":\n")
		for _, s := range group {
			item := "  - " + prose(silencedText(s, result)) + " (" + escape.Code(s.Rule) + ")"
			if s.Location.Path != "" {
				item += ", in " + o.place(s.Location)
			}
			items = append(items, item+"\n")
		}
	}
	edits := each(result.ConfigEdits, func(edit string) string { return "- " + prose(edit) + "\n" })
	const rest = "- and %d more; `gitopsvet --format json` lists them\n"
	return "\n### This change alters its own check\n\n" + fit(edits, maxFolded/4, rest) + fit(items, maxFolded, rest)
}

// ownPolicyStake is for the headline: "It silences 1 error".
func ownPolicyStake(result *check.Result) string {
	if counts := countFindings(each(result.Silenced, func(s check.Silenced) check.Finding { return s.Finding })); len(counts) > 0 {
		return "It silences " + joinWithAnd(counts)
	}
	if len(result.ConfigEdits) > 0 {
		return "It edits gitopsvet's config"
	}
	return ""
}

// waivedBefore returns what was waived by anything but the change itself.
func waivedBefore(result *check.Result) []check.Waived {
	return filter(result.Waived, func(w check.Waived) bool {
		return !slices.ContainsFunc(result.Silenced, func(s check.Silenced) bool { return s.Rule == w.Rule && s.Reason == w.Reason })
	})
}

// namesSubject reports whether a message has the name of an object, or a path.
func namesSubject(message, subject string) bool {
	withoutKind := subject[strings.IndexByte(subject, '/')+1:]
	return strings.Contains(message, strings.TrimPrefix(withoutKind, "/"))
}
