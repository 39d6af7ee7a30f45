// Package jobrerunloop finds Jobs that run again after each expiry.
package jobrerunloop

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "job-rerun-loop", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) {
	for job := range pass.Graph.Objects() {
		if job.Handling.Restored && job.Handling.Update != repograph.Refused && apiserver.JobExpires(job) {
			pass.Report(lint.Diagnostic{
				At: job.Ref("spec.ttlSecondsAfterFinished"), Subjects: []repograph.ID{job.ID},
				Message: job.ID.Title() + " will run again and again: " + job.Owner.ID.Title() + " makes it anew after each expiry",
				Help:    "remove ttlSecondsAfterFinished so that the finished Job stays, or use a CronJob if it is meant to repeat",
			})
		}
	}
}
