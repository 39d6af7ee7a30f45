package check

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxOtherPlaces bounds how many more places of one cause a finding shows. Its subjects are complete.
const maxOtherPlaces = 5

// findings merges the diagnostics of each cause.
func (c *checker) findings(rule *lint.Analyzer, diagnostics []lint.Diagnostic) []Finding {
	slices.SortStableFunc(diagnostics, func(a, b lint.Diagnostic) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), slices.Compare(clustersOf(a), clustersOf(b)))
	})
	byCause, joined := map[string][]lint.Diagnostic{}, c.joinByLine(rule, diagnostics)
	for _, d := range diagnostics {
		byCause[joined[d.Cause]] = append(byCause[joined[d.Cause]], d)
	}
	var findings []Finding
	var mentions []Finding
	for _, group := range byCause {
		if f := c.finding(rule, group); group[0].IsMention && f.Severity < lint.Error {
			mentions = append(mentions, f)
		} else {
			findings = append(findings, f)
		}
	}
	return append(findings, joinByDocument(mentions)...)
}

// joinByLine maps each cause to the one that stands for it, since a line of a base or component has
// the same fault in each owner that uses it. For a state rule, only objects of one name are joined.
func (c *checker) joinByLine(rule *lint.Analyzer, diagnostics []lint.Diagnostic) map[string]string {
	type line struct {
		place    locate.Place
		subject  repograph.ID
		severity lint.Severity
	}
	joined, firsts := map[string]string{}, map[line]lint.Diagnostic{}
	for _, d := range diagnostics {
		if _, known := joined[d.Cause]; known {
			continue
		}
		if joined[d.Cause] = d.Cause; len(d.Subjects) == 0 {
			continue
		}
		if len(d.SayMeant) > 0 && len(d.Fates.Losses()) > 0 {
			continue // a finding takes its words from one cause, and each loss must be named
		}
		key := line{c.locator.Find(d.At), d.Subjects[0].GroupKind().Named("", "", ""), d.Severity}
		if !rule.Compares {
			key.subject.Name = d.Subjects[0].Name
		}
		if first, seen := firsts[key]; !seen {
			firsts[key] = d
		} else if first.Subjects[0].In("") != d.Subjects[0].In("") {
			joined[d.Cause] = first.Cause
		}
	}
	return joined
}

// finding takes its words and its place from the first diagnostic, which is the worst.
func (c *checker) finding(rule *lint.Analyzer, group []lint.Diagnostic) Finding {
	first := group[0]
	place := c.locator.Find(first.At)
	finding := Finding{
		Rule:         rule.Name,
		Severity:     first.Severity,
		Message:      first.Message,
		Help:         first.Help,
		Fingerprint:  tree.Digest([]byte(rule.Name + "\n" + unknown.Display(first.Cause))),
		Clusters:     []string{},
		FixOnRequest: rule.FixOnRequest,
		Unchecked:    first.Unchecked,
		Stake:        stakeOf(group),
		Hedged:       first.Hedged,
		Question:     first.RestsOn,
		Location:     c.span(place),
		Anchor:       c.span(c.locator.Anchor(first.At, place)),
		Related:      c.related(group, place),
		Fix:          c.placeFix(group),
	}
	if place.Template != "" {
		finding.Message += " (from " + place.Template + ")"
	}
	c.pointAtEdit(&finding, first)
	for _, d := range group {
		finding.Clusters = append(finding.Clusters, clustersOf(d)...)
		finding.Subjects = append(finding.Subjects, c.names(subjectsOf(d))...)
	}
	finding.Clusters, finding.Subjects = sorted(finding.Clusters), distinct(finding.Subjects)
	return finding
}

func clustersOf(d lint.Diagnostic) []string {
	var clusters []string
	for _, id := range d.Subjects {
		if id.Cluster != "" && !slices.Contains(clusters, id.Cluster) {
			clusters = append(clusters, id.Cluster)
		}
	}
	if len(d.Subjects) == 0 && d.At.Object != nil {
		return []string{d.At.Object.ID.Cluster}
	}
	return clusters
}

func (c *checker) names(subjects []subject) []string {
	names := make([]string, len(subjects))
	for i, s := range subjects {
		if names[i] = unknown.Display(s.path); s.path == "" {
			names[i] = c.name(s.id)
		}
	}
	return names
}

// related returns the evidence of the first diagnostic, then the other places that have the same cause.
func (c *checker) related(group []lint.Diagnostic, primary locate.Place) []Related {
	var related []Related
	for _, evidence := range group[0].Related {
		if !evidence.At.IsZero() {
			related = append(related, Related{evidence.Message, c.span(c.locator.Find(evidence.At))})
		}
	}
	shown := []locate.Place{primary}
	for _, d := range group[1:] {
		if place := c.locator.Find(d.At); len(shown) <= maxOtherPlaces && !slices.Contains(shown, place) {
			shown = append(shown, place)
			related = append(related, Related{alsoHere(group[0], d), c.span(place)})
		}
	}
	return distinct(related)
}

func alsoHere(first, other lint.Diagnostic) string {
	if len(first.Subjects) == 0 || len(other.Subjects) == 0 || first.Subjects[0].String() == other.Subjects[0].String() {
		return "also here"
	}
	return "also " + other.Subjects[0].Title()
}

func (c *checker) span(place locate.Place) Span {
	repository, path := repograph.SplitRepository(place.Path)
	return Span{
		Revision: place.Revision, Repository: repository, Path: path, Line: place.Line, Column: place.Column, Width: place.Width,
		Source:  c.maskedSource(place),
		Deleted: place.Revision == repograph.Base && c.Change.Touches(place.Path) && !c.locator.Exists(repograph.Head, place.Path),
	}
}

// placeFix returns nothing unless every diagnostic has edits and every edit has an exact place,
// since a part of a remedy would hide the rest.
func (c *checker) placeFix(group []lint.Diagnostic) []PlacedEdit {
	var placed []PlacedEdit
	for _, d := range group {
		if len(d.Fix) == 0 {
			return nil
		}
		for _, edit := range d.Fix {
			one, exact := c.placeEdit(edit)
			if !exact || one.At.Repository != "" {
				return nil
			}
			placed = append(placed, one)
		}
	}
	return distinct(placed)
}

func (c *checker) placeEdit(edit lint.Edit) (PlacedEdit, bool) {
	if edit.Annotation.Key != "" {
		place, exact := c.locator.Manifest(edit.At)
		return PlacedEdit{At: c.span(place), Annotation: edit.Annotation}, exact
	}
	place := c.locator.Find(edit.At)
	return PlacedEdit{At: c.span(place), OldText: edit.At.Text, NewText: edit.NewText}, place.Exact
}
