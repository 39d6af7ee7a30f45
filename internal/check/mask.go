package check

import (
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// learnCredentials lets the masker find the credentials of the objects that some diagnostics are about.
func (c *checker) learnCredentials(diagnostics []lint.Diagnostic) {
	for _, d := range diagnostics {
		c.masker().Learn(d.At.Object)
		for _, evidence := range d.Related {
			c.masker().Learn(evidence.At.Object)
		}
	}
}

// maskedSource returns the line of a place, without its credentials.
func (c *checker) maskedSource(place locate.Place) string {
	key := locate.Place{Revision: place.Revision, Path: place.Path}
	if c.maskedFiles[key] == nil {
		c.maskedFiles[key] = c.masker().File(place.Path, c.locator.Lines(place.Revision, place.Path))
	}
	return c.maskedFiles[key].Line(place.Line, place.Column)
}

// maskText takes the credentials out of every sentence of a result.
func (c *checker) maskText(result *Result) {
	for i := range result.Findings {
		f := &result.Findings[i]
		f.Message, f.Help = c.masker().Message(f.Message), c.masker().Message(f.Help)
		for j := range f.Related {
			f.Related[j].Message = c.masker().Message(f.Related[j].Message)
		}
	}
	for i, gap := range result.Gaps {
		if result.Gaps[i].Reason = mask.Message(gap.Reason); gap.Kind != repograph.GapRemote {
			result.Gaps[i].Reason = c.masker().Message(gap.Reason)
		}
	}
	for i, part := range result.NotChecked {
		if result.NotChecked[i].Reason = mask.Message(part.Reason); part.Remote == nil {
			result.NotChecked[i].Reason, result.NotChecked[i].Remedy = c.masker().Message(part.Reason), c.masker().Message(part.Remedy)
		}
	}
	for i := range result.Assumptions {
		a := &result.Assumptions[i]
		a.Subject, a.Message, a.Evidence, a.Config = mask.Message(a.Subject), mask.Message(a.Message), mask.Message(a.Evidence), mask.Message(a.Config)
	}
	unchecked := result.Coverage.Unchecked
	result.Coverage.Unchecked = nil
	for _, part := range unchecked {
		part.Reason = c.masker().Message(part.Reason)
		result.Coverage.Unchecked = append(result.Coverage.Unchecked, part)
	}
}
