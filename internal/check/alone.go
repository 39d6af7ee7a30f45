package check

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findingsAlone runs the rules that need no owner on the builds that no owner reads. Nothing proves that those
// are deployed, so no finding is an error, whatever the rule or the config says. It leaves out what is known already.
func (c *checker) findingsAlone(rules []*lint.Analyzer, known []Finding) []Finding {
	if c.Change.Alone == nil {
		return nil
	}
	in := c.Input
	in.Change = c.Change.Alone
	alone := newChecker(in)
	alone.isAlone, alone.used = true, c.used
	alone.masker = sync.OnceValue(func() *mask.Masker { return mask.New(c.Change.Base, c.Change.Head, in.Change.Base, in.Change.Head) })
	found := &Result{}
	found.Findings, _ = alone.judge(slices.DeleteFunc(slices.Clone(rules), func(rule *lint.Analyzer) bool { return !rule.NeedsNoOwner }))
	alone.maskText(found)
	c.waived = append(c.waived, alone.waived...)
	if c.err == nil {
		c.err = alone.err
	}

	slices.SortFunc(found.Findings, compareFindings)
	var findings []Finding
	for _, f := range found.Findings {
		isSame := func(other Finding) bool {
			return other.Fingerprint == f.Fingerprint || other.Rule == f.Rule && other.Location == f.Location && other.Subjects[0] == f.Subjects[0]
		}
		if slices.ContainsFunc(known, isSame) {
			continue
		}
		f.Severity, f.Clusters, f.Hedged = min(f.Severity, lint.Warning), []string{}, false
		f.Message += "; judged by itself, as nothing is known to apply it"
		findings = append(findings, f)
	}
	return findings
}

// withoutStandIns names each build among the subjects of a diagnostic by its path.
func withoutStandIns(d lint.Diagnostic) lint.Diagnostic {
	var subjects []repograph.ID
	var paths []string
	for _, id := range d.Subjects {
		if id.GroupKind() == repograph.Build {
			paths = append(paths, id.Name)
		} else {
			subjects = append(subjects, id)
		}
	}
	d.Subjects, d.Paths = subjects, append(paths, d.Paths...)
	return d
}

// setupFault says, once, that most of the repository has no known owner.
func setupFault(coverage repograph.Coverage) []Assumption {
	unreached := coverage.Unreached
	if unreached == nil {
		return nil
	}
	return []Assumption{{Touched: true, Assumption: repograph.Assumption{
		Kind: repograph.AssumedSkipped, Subject: unreached.Dir,
		Message:  fmt.Sprintf("nothing applies %d of the %d manifests", unreached.Count, unreached.Total),
		Evidence: "no Kustomization or Application was found for them, so the setup lacks a root, and what a change deletes there goes unseen",
		Config:   fmt.Sprintf("roots: [{engine: flux or argo, path: %s}]", unreached.Dir),
	}}}
}
