// Package staticjobname finds Jobs whose next edit will fail.
package staticjobname

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "static-job-name", Doc: doc, Severity: lint.Warning, Run: run}

// versioned matches a name that ends in v2, 1-4-0, 1.4.0-rc.1, a date or a hash. A lone small
// number is not a version, since that is what a release revision looks like.
var versioned = regexp.MustCompile(`[-.](v\d+[a-z0-9]*|v?\d+([-.]\d+)+([-.]?(rc|alpha|beta)[-.\d]*)?|\d{6,}|[0-9a-f]{8,}|[a-f]*\d[0-9a-f]{5,}|[0-9a-f]{5,}\d[a-f]*|[a-z]*\d+[a-z]+\d[a-z0-9]{3,}|[24-9bcdfghkmt]{10})$`)

func run(pass *lint.Pass) {
	for job := range pass.Graph.Objects() {
		if job.ID.GroupKind() != repograph.Job {
			continue
		}
		d := lint.Diagnostic{At: job.Ref("metadata.name"), Subjects: []repograph.ID{job.ID}, Help: job.Handling.Remedy, Related: []repograph.Evidence{job.Handling.Why}}
		fixed := !job.Manifest.NameVaries && !job.ID.Unresolved() && !versioned.MatchString(job.ID.Name)
		switch update := job.Handling.Update; {
		case update == repograph.Refused && job.Handling.CreatedOnce && job.Handling.SentOnlyIfChanged:
			d.Message = job.ID.Title() + " can be created, but any edit of it will fail while it exists"
		case update == repograph.Refused && job.Handling.CreatedOnce:
			d.Severity, d.Message = lint.Error, job.ID.Title()+" can be created, but every later sync of it will fail while it exists"
		case update == repograph.Refused:
			d.Severity, d.Message = lint.Error, job.ID.Title()+" can't be applied as it is written"
		case update == repograph.ReplacedOnSuccess && fixed:
			d.Message = job.ID.Title() + " stays after a failed run, and an edit of its pod template will then fail"
		case update == repograph.Patched && fixed:
			d.Message = job.ID.Title() + " has a fixed name and nothing replaces it, so an edit of its pod template will fail while it exists"
			if replace := job.Owner.ReplaceJob; d.Help == "" && replace.Key != "" {
				d.Help = fmt.Sprintf("annotate it with `%s`, or end its name in a version", replace)
				d.Fix = []lint.Edit{{At: job.Ref(""), Annotation: replace}}
			}
		default:
			continue
		}
		if template := job.Manifest.Origin.Path; strings.Contains(template, "templates/") {
			d.Cause, d.Key = fmt.Sprint(template, job.Handling.Update), job.ID.Qualified() // one template makes the Jobs of many releases
		}
		d.Help = cmp.Or(d.Help, "end its name in a version")
		pass.Report(d)
	}
}
