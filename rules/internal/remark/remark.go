// Package remark reports what a controller has said about a setting.
package remark

import (
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Report turns each remark into a diagnostic.
func Report(pass *lint.Pass, remarks []repograph.Remark) {
	for _, r := range remarks {
		pass.Report(lint.Diagnostic{At: r.At, Subjects: r.Subjects, Cause: r.Cause, Message: r.Message, Help: r.Help, Related: r.Related})
	}
}
