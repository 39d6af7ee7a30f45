package check

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
)

// Silenced is a finding that the change itself waives, turns off or lowers. Its subjects are those that are affected.
type Silenced struct {
	Finding
	// Now is the severity that is left, or zero if the finding is gone.
	Now lint.Severity
	By  Silencer
	// Reason is that of the waiver, if it is one.
	Reason string
}

// Silencer is the part of a change that silences a finding.
type Silencer string

// The silencers, spelt as in the JSON report.
const (
	ByConfig  Silencer = "config"
	ByComment Silencer = "comment"
	ByTrailer Silencer = "trailer"
)

// FindSilenced compares a result with the one that the same change gets without its own config, comments and trailers.
// It does not ask how a finding went, so no setting can hide one from it.
func FindSilenced(result, unaided *Result, inConfig, inTrailers []Waiver) []Silenced {
	var silenced []Silenced
	for _, f := range slices.Concat(unaided.Findings, asFindings(unaided.NotChecked, result.NotChecked)) {
		s, isSilenced := whatIsLeftOf(f, result)
		if !isSilenced {
			continue
		}
		s.By, s.Reason = ByConfig, reasonFor(s, result.Waived, unaided.Waived)
		hasReason := func(waiver Waiver) bool { return waiver.Reason == s.Reason }
		switch {
		case s.Reason == "" || slices.ContainsFunc(inConfig, hasReason):
		case slices.ContainsFunc(inTrailers, hasReason):
			s.By = ByTrailer
		default:
			s.By = ByComment
		}
		silenced = append(silenced, s)
	}
	return silenced
}

// asFindings words the parts that are no longer listed as not checked, unless a finding has done so.
func asFindings(before, after []NotChecked) []Finding {
	var findings []Finding
	for _, part := range before {
		isStillListed := slices.ContainsFunc(after, func(other NotChecked) bool { return other.Subject == part.Subject })
		if !part.HasFinding && !isStillListed {
			findings = append(findings, Finding{
				Rule: gapRule, Severity: lint.Note, Subjects: []string{part.Subject}, Message: part.Subject + " was not checked: " + part.Reason,
			})
		}
	}
	return findings
}

// whatIsLeftOf reports whether a result has a finding for fewer subjects, in fewer clusters or at a lower severity.
func whatIsLeftOf(f Finding, result *Result) (s Silenced, isSilenced bool) {
	s.Finding = f
	subjects := slices.Clone(f.Subjects)
	// A cluster that the result does not have may only have another name there.
	clusters := slices.DeleteFunc(slices.Clone(f.Clusters), func(cluster string) bool { return !slices.Contains(result.Clusters, cluster) })
	for _, other := range result.Findings {
		switch {
		case other.Rule != f.Rule || other.Fingerprint != f.Fingerprint && other.Location != f.Location:
		case other.Severity < f.Severity:
			s.Now = max(s.Now, other.Severity)
		default:
			subjects, clusters = without(subjects, other.Subjects), without(clusters, other.Clusters)
		}
	}
	if len(subjects) > 0 {
		s.Subjects = subjects
	} else {
		s.Clusters = clusters
	}
	return s, len(subjects)+len(clusters) > 0
}

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(list, func(item string) bool { return slices.Contains(unwanted, item) })
}

// reasonFor returns the reason of the waiver that silences a finding. It prefers one that only the change brings.
func reasonFor(s Silenced, waived, waivedAnyway []Waived) (reason string) {
	for _, w := range waived {
		isForRule := w.Rule == s.Rule || w.Rule == gapRule && s.Unchecked
		if !isForRule || len(without(slices.Clone(w.Subjects), s.Subjects)) == len(w.Subjects) {
			continue
		}
		if reason = w.Reason; !slices.ContainsFunc(waivedAnyway, func(old Waived) bool { return old.Reason == w.Reason }) {
			break
		}
	}
	return reason
}
