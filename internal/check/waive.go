package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// gapRule stands for a rule's name where a gap is waived.
const gapRule = "gap"

// afterWaivers returns what is left of a diagnostic after waivers, ignore comments and excluded paths.
func (c *checker) afterWaivers(rule *lint.Analyzer, d lint.Diagnostic) (lint.Diagnostic, bool) {
	left := !d.Unchecked || len(d.Subjects) == 0 || !c.waivesGaps(d.Subjects[0])
	hasPlaceholder := false
	for _, waiver := range c.Waivers {
		if !left || waiver.Rule != rule.Name {
			continue
		}
		clusters := clustersOf(d)
		covers := func(s subject) bool { return waiver.covers(waiver.Subject, s, clusters) }
		if !isReason(waiver.Reason) {
			hasPlaceholder = hasPlaceholder || slices.ContainsFunc(subjectsOf(d), covers)
			continue
		}
		before := len(c.waived)
		d, left = c.waive(rule, d, waiver.Reason, covers)
		c.used[waiver] = c.used[waiver] || len(c.waived) > before
	}
	if left {
		d, left = c.afterComments(rule, d)
	}
	if hasPlaceholder {
		d.Help = joinHelp(d.Help, "the waiver does not count while its reason is the placeholder")
	}
	return d, left
}

// afterComments returns what is left of a diagnostic after ignore comments and excluded paths.
func (c *checker) afterComments(rule *lint.Analyzer, d lint.Diagnostic) (lint.Diagnostic, bool) {
	for left := true; left; {
		if c.Excluded != nil && c.Excluded(c.locator.Find(d.At).Path) {
			return d, false
		}
		at, found, ok := c.commentOn(rule, d)
		switch {
		case !ok:
			return d, true
		case !isReason(found.reason):
			d.Help = joinHelp(d.Help, "the ignore comment here counts only with a reason after the rule's name")
			return d, true
		case c.BaseWaiversOnly && !c.baseHad(rule, c.locator.Find(at)):
			d.Help = joinHelp(d.Help, "the ignore comment here counts only once it is merged")
			return d, true
		}
		// A comment in one object's manifest speaks for that object, and not for others that share its fate.
		onSubject := at.Object != nil && d.Fates.Of(at.Object.ID) != nil
		d, left = c.waive(rule, d, found.reason, func(s subject) bool { return !onSubject || s.id == at.Object.ID })
	}
	return d, false
}

// commentOn finds an ignore comment at the place of a diagnostic, at the edit behind it, or at the name of a stateful object that it deletes.
func (c *checker) commentOn(rule *lint.Analyzer, d lint.Diagnostic) (at repograph.Ref, found comment, ok bool) {
	places := []repograph.Ref{d.At}
	if edit, isEdited := c.editBehind(d); isEdited {
		places = append(places, repograph.Ref{Revision: edit.Revision, Path: edit.Path, Line: edit.Line})
	}
	for _, fate := range d.Fates {
		if c.Change.Base.Stateful(fate.Object.ID.GroupKind()) {
			places = append(places, fate.Object.Ref("metadata.name"))
		}
	}
	for _, at = range places {
		place := c.locator.Find(at)
		if found, ok = commentFor(rule.Name, c.locator.Lines(place.Revision, place.Path), place.Line); ok {
			break
		}
	}
	return at, found, ok
}

func joinHelp(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// baseHad reports whether base waives a rule on a line of the same file that reads the same.
func (c *checker) baseHad(rule *lint.Analyzer, place locate.Place) bool {
	count := func(revision repograph.Revision, text string) (n int) {
		lines := c.locator.Lines(revision, place.Path)
		for i, line := range lines {
			if strings.TrimSpace(line) != text {
				continue
			}
			if found, _ := commentFor(rule.Name, lines, i+1); isReason(found.reason) {
				n++
			}
		}
		return n
	}
	text := strings.TrimSpace(c.locator.Lines(place.Revision, place.Path)[place.Line-1])
	return count(repograph.Base, text) >= count(place.Revision, text)
}

// waive takes the matching subjects out of a diagnostic about fates, with what they cascade to.
// Any other diagnostic is one statement, which goes when one of its subjects does.
func (c *checker) waive(rule *lint.Analyzer, d lint.Diagnostic, reason string, match func(subject) bool) (lint.Diagnostic, bool) {
	record := func(subjects []subject) {
		c.waived = append(c.waived, Waived{Rule: rule.Name, Subjects: c.names(subjects), Reason: reason})
	}
	var gone []subject
	rest := d.Fates.Where(func(fate *repograph.Fate) bool {
		for cause := fate; cause != nil; cause = cause.Cause {
			if match(subject{id: cause.Object.ID}) {
				gone = append(gone, subject{id: fate.Object.ID})
				return false
			}
		}
		return true
	})
	if len(gone) == 0 {
		if !slices.ContainsFunc(subjectsOf(d), match) {
			return d, true
		}
		record(subjectsOf(d))
		return d, false
	}
	record(gone)
	if len(rest) == 0 {
		return d, false
	}
	reworded, ok := d.Describe(rest)
	reworded.Fates, reworded.Describe = rest, d.Describe
	setDefaults(&reworded, rule)
	return reworded, ok
}

func (c *checker) waivesGaps(owner repograph.ID) bool {
	for _, waiver := range c.Waivers {
		if waiver.Gap != "" && isReason(waiver.Reason) && waiver.covers(waiver.Gap, subject{id: owner}, nil) {
			c.used[waiver] = true
			c.waived = append(c.waived, Waived{Rule: gapRule, Subjects: []string{c.name(owner)}, Reason: waiver.Reason})
			return true
		}
	}
	return false
}

// waivedList has one entry for each rule and reason.
func (c *checker) waivedList() []Waived {
	order := func(a, b Waived) int { return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Reason, b.Reason)) }
	slices.SortStableFunc(c.waived, order)
	var list []Waived
	for _, waived := range c.waived {
		if last := len(list) - 1; last >= 0 && order(list[last], waived) == 0 {
			list[last].Subjects = append(list[last].Subjects, waived.Subjects...)
		} else {
			list = append(list, waived)
		}
	}
	for i := range list {
		list[i].Subjects = sorted(list[i].Subjects)
	}
	return list
}

// unused is empty without All, where a waiver may be for a finding that base already had.
func (c *checker) unused(ran []*lint.Analyzer) []Waiver {
	var unused []Waiver
	for _, waiver := range c.Waivers {
		tried := waiver.Gap != "" || slices.ContainsFunc(ran, func(rule *lint.Analyzer) bool { return rule.Name == waiver.Rule })
		if c.All && tried && !c.used[waiver] {
			unused = append(unused, waiver)
		}
	}
	return unused
}
