package alone

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// followFailures moves a failure of base along with its build, so that a rename is not blamed for it.
func (j *judge) followFailures() {
	for id, b := range j.builds {
		before, after := j.built.Base.Owner(id), j.built.Head.Owner(id)
		if before == nil || before.Failure == nil || after.Failure == nil || buildOf(before) == b {
			continue
		}
		withoutDir := func(message, file string) string { return strings.ReplaceAll(message, path.Dir(file)+"/", "") }
		if withoutDir(before.Failure.Message, buildOf(before).File) == withoutDir(after.Failure.Message, b.File) {
			before.Failure = after.Failure
		}
	}
}

// doubtFailures turns into a gap each failure of head that the unknown owner may well avoid.
func (j *judge) doubtFailures() {
	for id, b := range j.builds {
		owner := j.built.Head.Owner(id)
		if owner.Failure == nil {
			continue
		}
		var premise string
		switch {
		case b.Tool == kustomizeTool && j.needsOverlay(b, owner.Failure):
			premise = "without an overlay that includes it, "
		case b.Tool == helmTool && j.needsValues(b, owner):
			premise = "without the values of whoever installs it, "
		default:
			continue
		}
		owner.Gaps = []repograph.Gap{{Kind: repograph.GapOutsideGit, Reason: premise + owner.Failure.Message, Scope: owner.Scope}}
		owner.Failure = nil
	}
}

// needsOverlay reports whether a component may fail only because the objects that it changes are not there.
func (j *judge) needsOverlay(b build, failure *repograph.Failure) bool {
	return b.IsPartial && failure.Missing == "" && j.Head.Index().Content(failure.Path).Err == nil
}

// needsValues reports whether a chart may fail only because it was given too few values.
func (j *judge) needsValues(b build, owner *repograph.Owner) bool {
	before := j.built.Base.Owner(owner.ID)
	worked := before != nil && before.Failure == nil
	if owner.Failure.AsksForValues {
		// It is a fault to take a value away, but not to start asking for one.
		return !worked || slices.ContainsFunc(owner.Inputs, j.changesWhatChartAsks)
	}
	if worked || owner.Failure.WithAnyValues || roleOf(j.Head, owner.Failure.Path) != source.Template {
		return false
	}
	return b.Values == "" && len(j.Head.Index().ValuesOf(b.File)) > 0
}

func (j *judge) changesWhatChartAsks(file string) bool {
	return j.Change.Touches(file) && (roleOf(j.Head, file) == source.Template || path.Base(file) == "values.schema.json")
}
