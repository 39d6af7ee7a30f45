package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/downloads"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// NotChecked is a part of a change that could not be judged.
type NotChecked struct {
	Obstacle Obstacle
	// Subject is an object or a path. It is empty where the whole comparison is in doubt.
	Subject string
	Reason  string
	// Remedy is empty where there is no more to say than the obstacle's own command.
	Remedy string
	// Remote is what a download would have to bring, if one would help.
	Remote *repograph.Remote
	// HasFinding is set when a finding says the same.
	HasFinding bool
}

// Obstacle is what keeps a part of a change from being judged. The values are in the order in which to remove them.
type Obstacle int

// The obstacles.
const (
	// DoubtfulBase means that base may not be what is deployed.
	DoubtfulBase Obstacle = iota
	NotDownloaded
	DownloadFailed
	// MissingRef is a branch or tag that the clone lacks.
	MissingRef
	// OutsideGit is a value, root or cluster that the config can supply.
	OutsideGit
	// OpenQuestion means that a finding is an error or no fault at all, depending on something that git does not say.
	OpenQuestion
	// NotRendered is all that no command mends: a plugin, encryption, a limit, a build that fails at base.
	NotRendered
)

var obstacleNames = [...]string{
	DoubtfulBase: "doubtful-base", NotDownloaded: "not-downloaded", DownloadFailed: "download-failed", MissingRef: "missing-ref",
	OutsideGit: "outside-git", OpenQuestion: "open-question", NotRendered: "not-rendered",
}

// String spells the obstacle as the JSON report does.
func (o Obstacle) String() string { return obstacleNames[o] }

// notChecked is the one place that decides whether the whole change was judged. Only a waiver, which has
// a reason, takes a part off the list. Turning off the rule that reports it does not.
func (c *checker) notChecked(result *Result) []NotChecked {
	var parts []NotChecked
	for _, caveat := range c.Caveats {
		parts = append(parts, NotChecked{Obstacle: DoubtfulBase, Reason: caveat})
	}
	parts = append(parts, c.partsInGaps(result.Gaps)...)
	parts = c.addCoverage(parts)
	parts = addFindings(parts, result.Findings)
	parts = append(parts, c.kindsWithoutSchema()...)
	slices.SortStableFunc(parts, func(a, b NotChecked) int { return cmp.Compare(a.Obstacle, b.Obstacle) })
	return parts
}

// partsInGaps returns the gaps whose content the change may alter, or every gap where everything is checked.
func (c *checker) partsInGaps(gaps []affected.Gap) []NotChecked {
	var parts []NotChecked
	for _, gap := range gaps {
		if gap.Touched || c.All {
			parts = append(parts, PartInGap(gap))
		}
	}
	return parts
}

// PartInGap says what a gap keeps from being checked.
func PartInGap(gap affected.Gap) NotChecked {
	part := NotChecked{Obstacle: NotRendered, Subject: gap.Owner, Reason: gap.Reason, Remote: gap.Remote}
	switch {
	case gap.Remote != nil && !gap.Fetchable:
		part.Obstacle = DownloadFailed
	case gap.Kind == repograph.GapRemote:
		part.Obstacle = NotDownloaded
	case gap.Kind == repograph.GapMissingRef:
		part.Obstacle = MissingRef
	case gap.Kind == repograph.GapOutsideGit, gap.Kind == repograph.GapUnreached:
		part.Obstacle = OutsideGit
	}
	return part
}

// addCoverage adds the changed files that were not judged. Where a gap has said why, it only gets their remedy.
func (c *checker) addCoverage(parts []NotChecked) []NotChecked {
	add := func(part NotChecked) {
		i := slices.IndexFunc(parts, func(other NotChecked) bool { return other.Subject == part.Subject })
		switch {
		case c.accepted[part.Subject]:
		case i < 0:
			parts = append(parts, part)
		case parts[i].Remote == nil:
			parts[i].Remedy = part.Remedy
		}
	}
	for _, unchecked := range c.Change.Coverage.Unchecked {
		part := NotChecked{Obstacle: NotRendered, Reason: unchecked.Reason, Remedy: unchecked.Remedy}
		switch unchecked.Cause {
		case repograph.NotDownloaded:
			part.Obstacle, part.Remote = NotDownloaded, unchecked.Remote
		case repograph.OwnerUnknown:
			part.Obstacle = OutsideGit
		}
		if unchecked.Owner == nil {
			for _, part.Subject = range unchecked.Paths {
				add(part)
			}
		} else if !c.waivesGaps(unchecked.Owner.ID) {
			part.Subject = c.name(unchecked.Owner.ID)
			add(part)
		}
	}
	return parts
}

// addFindings adds what the rules could not evaluate, and the errors that only an open question keeps from blocking.
func addFindings(parts []NotChecked, findings []Finding) []NotChecked {
	for _, f := range findings {
		part := NotChecked{Obstacle: NotRendered, Reason: f.Message, Remedy: f.Help, HasFinding: true}
		if len(f.Subjects) > 0 {
			part.Subject = f.Subjects[0]
		}
		switch {
		case f.Unchecked && !markReported(parts, f):
			parts = append(parts, part)
		case f.Hedged:
			parts = append(parts, part)
		case !f.Unchecked && f.Question.Message != "":
			part.Obstacle, part.Remedy = OpenQuestion, ""
			part.Reason = fmt.Sprintf("%s is an error if %s", f.Rule, f.Question.Message)
			if f.Question.Config != "" {
				part.Remedy = "if so, add `" + f.Question.Config + "` to .gitopsvet.yaml"
			}
			parts = append(parts, part)
		}
	}
	return parts
}

// markReported marks the parts that a finding is about, and reports whether there is one.
func markReported(parts []NotChecked, f Finding) (found bool) {
	for i, part := range parts {
		if slices.Contains(f.Subjects, part.Subject) {
			parts[i].HasFinding, found = true, true
		}
	}
	return found
}

// kindsWithoutSchema returns the edited objects whose fields could be validated after a download.
// A kind whose CRD is installed from outside git is no such part, since nothing would ever complete the check.
func (c *checker) kindsWithoutSchema() []NotChecked {
	var parts []NotChecked
	for _, lacking := range downloads.LackingSchemas(c.Change) {
		if lacking.Owner != nil && c.waivesGaps(lacking.Owner.ID) {
			continue
		}
		part := PartInGap(affected.Gap{
			Owner: c.name(lacking.Object.ID), Kind: repograph.GapRemote, Remote: lacking.Gap.Remote, Fetchable: !lacking.Gap.FetchFailed,
			Reason: "its fields were not validated, as its schema may be in " + lacking.Gap.Reason,
		})
		parts = append(parts, part)
	}
	return parts
}

// accept records that a waiver took out a diagnostic about something that was not checked.
func (c *checker) accept(d lint.Diagnostic) {
	if !d.Unchecked {
		return
	}
	for _, name := range c.names(subjectsOf(d)) {
		c.accepted[name] = true
	}
}
