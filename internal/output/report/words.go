package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// What the formats for people show of a long list. JSON has all of it.
const (
	maxEvidence = 4
	maxNotes    = 3
	maxInFull   = 3
)

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func ofSeverity(result *check.Result, severity lint.Severity) []check.Finding {
	return filter(result.Findings, func(f check.Finding) bool { return f.Severity == severity })
}

// countFindings returns "2 errors" and "1 note".
func countFindings(findings []check.Finding) []string {
	var counts []string
	for _, severity := range []lint.Severity{lint.Error, lint.Warning, lint.Note} {
		if n := len(filter(findings, func(f check.Finding) bool { return f.Severity == severity })); n > 0 {
			counts = append(counts, screen.Count(n, severity.String()))
		}
	}
	return counts
}

// tally returns "2 errors, 1 note, 1 waived", or nothing.
func tally(result *check.Result) string {
	counts := countFindings(result.Findings)
	if waived := waivedBefore(result); len(waived) > 0 {
		counts = append(counts, fmt.Sprintf("%d waived", len(waived)))
	}
	return strings.Join(counts, ", ")
}

func joinWithAnd(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// scope says what was checked, against which base and why.
func scope(result *check.Result) string {
	text := "Checked "
	if result.All {
		text += "all of "
	}
	text += revisionName(result.Head)
	if result.Base == "" {
		text += " with no base"
	} else if result.Base != result.Head || !result.All {
		text += " against " + revisionName(result.Base)
	}
	if result.BaseReason != "" {
		text += " (" + result.BaseReason + ")"
	}
	return fmt.Sprintf("%s: %s in %s.", text, countOwners(result.Owners), screen.Count(len(result.Clusters), "cluster"))
}

// countOwners returns "14 Kustomizations and 9 HelmReleases".
func countOwners(byKind map[string]int) string {
	kinds := slices.SortedFunc(maps.Keys(byKind), func(a, b string) int { return cmp.Or(byKind[b]-byKind[a], cmp.Compare(a, b)) })
	counts := each(kinds, func(kind string) string { return screen.Count(byKind[kind], kind) })
	return cmp.Or(joinWithAnd(counts), "nothing")
}

// summary counts the findings, unless the headline does, and says what was checked.
func summary(result *check.Result) string {
	if counts := tally(result); counts != "" && result.Verdict() != check.Passed {
		return counts + ". " + scope(result)
	}
	return scope(result)
}

// byAdvice gathers the findings that have the same remedy, so that it is given once.
func byAdvice(findings []check.Finding) [][]check.Finding {
	return groupBy(findings, func(f check.Finding) [4]string {
		return [4]string{f.Severity.String(), f.Rule, f.Help, fixHint(f)}
	})
}

// splitForBrevity says which of some findings with one remedy get their evidence, and which only a line.
func splitForBrevity(group []check.Finding) (inFull, brief []check.Finding) {
	if len(group) > maxInFull {
		return group[:1], group[1:]
	}
	return withoutRepeatedEvidence(group), nil
}

// withoutRepeatedEvidence leaves each piece of evidence with the first finding that has it.
func withoutRepeatedEvidence(findings []check.Finding) []check.Finding {
	shown := map[check.Related]bool{}
	return each(findings, func(f check.Finding) check.Finding {
		f.Related = filter(f.Related, func(related check.Related) bool { return !shown[related] })
		for _, related := range f.Related[:min(len(f.Related), maxEvidence)] {
			shown[related] = true
		}
		return f
	})
}

func revisionName(name string) string {
	switch {
	case name == "worktree":
		return "the working tree"
	case name == "index":
		return "the index"
	case commitID.MatchString(name):
		return name[:10]
	}
	return name
}

func position(at check.Span) string {
	if at.Column == 0 {
		return fileLine(at)
	}
	return fmt.Sprintf("%s:%d", fileLine(at), at.Column)
}

func fileLine(at check.Span) string { return fmt.Sprintf("%s:%d", at.Path, max(at.Line, 1)) }

// side warns that a place is not in the files that the reader has.
func side(at check.Span) string {
	switch {
	case at.Repository != "":
		return " (in " + escape.Line(at.Repository) + ")"
	case at.Deleted:
		return " (base, deleted by this change)"
	case at.Revision == repograph.Base:
		return " (base)"
	}
	return ""
}

// anchor returns a place at head with every number set, for the formats that mark up a checkout.
func anchor(f check.Finding) check.Span {
	at := f.Anchor
	if at.Path == "" {
		at = f.Location
	}
	return whole(at)
}

func whole(at check.Span) check.Span {
	at.Line, at.Column, at.Width = max(at.Line, 1), max(at.Column, 1), max(at.Width, 1)
	return at
}

// anchoredMessage is the message, with its true place where the anchor is another.
func anchoredMessage(f check.Finding) string {
	if f.Location.Revision == repograph.Base || f.Location.Repository != "" {
		return f.Message + ". See " + fileLine(f.Location) + side(f.Location)
	}
	return f.Message
}

// clustersOf names a finding's clusters, unless there is only one that it could be in.
func clustersOf(f check.Finding, result *check.Result) string {
	switch {
	case len(result.Clusters) < 2:
		return ""
	case len(f.Clusters) > 2 && slices.Equal(f.Clusters, result.Clusters):
		return fmt.Sprintf("all %d", len(f.Clusters))
	}
	return screen.Some(f.Clusters)
}

// subjectsOf lists a finding's subjects, unless its message names them all.
func subjectsOf(f check.Finding) string {
	if len(f.Subjects) < 2 {
		return ""
	}
	if len(f.Subjects) == 2 && namesSubject(f.Message, f.Subjects[1]) {
		return ""
	}
	return screen.Some(f.Subjects)
}

// fixHint names the command that writes a finding's remedy, if one does.
func fixHint(f check.Finding) string {
	switch {
	case len(f.Fix) > 0 && f.FixOnRequest:
		return "`gitopsvet fix --rule " + f.Rule + "` makes this edit"
	case len(f.Fix) > 0:
		return "`gitopsvet fix` makes this edit"
	}
	return ""
}

// foldNotes keeps only the first note of a rule that has many, and counts by rule those that it drops.
func foldNotes(findings []check.Finding) (kept []check.Finding, dropped map[string]int) {
	notes, dropped := map[string]int{}, map[string]int{}
	for _, f := range findings {
		if f.Severity == lint.Note {
			notes[f.Rule]++
		}
	}
	for _, f := range findings {
		if f.Severity == lint.Note && notes[f.Rule] > maxNotes {
			if dropped[f.Rule] > 0 {
				continue
			}
			dropped[f.Rule] = notes[f.Rule] - 1
		}
		kept = append(kept, f)
	}
	return kept, dropped
}

func touchedGaps(gaps []affected.Gap) []affected.Gap {
	return filter(gaps, func(g affected.Gap) bool { return g.Touched })
}

func waiverName(w check.Waiver) string {
	if w.Gap != "" {
		return "gap: " + w.Gap
	}
	return strings.TrimSpace(w.Rule + " " + w.Subject)
}

// remarks are the lines that no finding holds, for the formats that are made of findings.
func remarks(result *check.Result) []string {
	unseen := each(result.NotChecked, func(part check.NotChecked) string { return "Not checked: " + partText(part) })
	return slices.Concat(lossLines(result), ownPolicyLines(result), unseen, result.Notices)
}
