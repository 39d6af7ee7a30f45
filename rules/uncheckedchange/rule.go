// Package uncheckedchange reports the parts of a change whose effect can't be told.
package uncheckedchange

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule unchecked-change.
var Analyzer = &lint.Analyzer{
	Name: "unchecked-change", Doc: doc, Severity: lint.Warning, Compares: true,
	YieldsTo: []string{"build-failed", "undefined-variable", "unlisted-file"}, Run: run,
}

func run(pass *lint.Pass) {
	for _, part := range pass.Change.Coverage.Unchecked {
		d := lint.Diagnostic{Paths: part.Paths, Help: part.Remedy, Cause: part.Reason, Unchecked: true}
		if part.Cause != repograph.HiddenByChange && part.Cause != repograph.RenderFails {
			d.Severity = lint.Note
		}
		if len(part.Paths) > 0 {
			d.At = firstFile(pass.Change, part.Paths)
			d.Message = fmt.Sprintf("the change to %s was not checked: %s", describe(part.Paths), part.Reason)
		}
		if owner := part.Owner; owner != nil {
			d.Subjects, d.Cause = []repograph.ID{owner.ID}, owner.ID.Qualified()
			d.Message = fmt.Sprintf("what this change does to %s was not checked: %s", owner.ID.Title(), part.Reason)
			if at := owner.Ref("metadata.name"); d.At.IsZero() {
				d.At = at
			} else {
				d.Related = []repograph.Evidence{{Message: "this " + owner.ID.Kind + " reads it", At: at}}
			}
		}
		pass.Report(d)
	}
}

// firstFile points at the first of some changed files that head has, or else at the first one at base.
func firstFile(change *repograph.Change, paths []string) repograph.Ref {
	for _, file := range change.Files {
		if _, found := slices.BinarySearch(paths, file.Path); found && !file.Deleted {
			return repograph.Ref{Revision: repograph.Head, Path: file.Path}
		}
	}
	return repograph.Ref{Revision: repograph.Base, Path: paths[0]}
}

func describe(paths []string) string {
	if len(paths) == 1 {
		return paths[0]
	}
	return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
}
