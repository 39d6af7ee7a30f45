// Package remark reports what a controller has said about a setting.
package remark

import (
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Report turns each remark into a diagnostic.
func Report(pass *lint.Pass, remarks []repograph.Remark) {
	for _, r := range remarks {
		pass.Report(Diagnostic(r))
	}
}

// Diagnostic returns a remark as a diagnostic. One that is about no object is about its file.
func Diagnostic(r repograph.Remark) lint.Diagnostic {
	d := lint.Diagnostic{At: r.At, Subjects: r.Subjects, Cause: r.Cause, Message: r.Message, Help: r.Help, Related: r.Related}
	if len(r.Subjects) == 0 {
		d.Paths = []string{r.At.Path}
	}
	return d
}
