// Package missingartifact reports charts, git refs and images that fetch proved not to exist.
package missingartifact

import (
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule missing-artifact.
var Analyzer = &lint.Analyzer{Name: "missing-artifact", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	for _, missing := range pass.Graph.MissingArtifacts {
		consequence := "will fail"
		if missing.Remote.Kind == repograph.RemoteImage {
			consequence = "will not start"
		}
		d := lint.Diagnostic{
			At: missing.At, Subjects: []repograph.ID{missing.User.ID}, Cause: missing.Title, RestsOn: pass.Change.Idle[missing.User.ID],
			Message: fmt.Sprintf("%s %s, because %s does not exist (%s)", missing.User.ID.Title(), consequence, missing.Title, missing.Proof),
			Help:    "name one that exists, or run `gitopsvet fetch` again once it is published",
		}
		if missing.OCILink != "" {
			d.Message = fmt.Sprintf("%s will fail, because the index links %s to %s, and Flux can't follow that from an HTTP repository",
				missing.User.ID.Title(), missing.Title, missing.OCILink)
			d.Help = "point the HelmRepository at that registry, with `type: oci`"
		}
		if missing.Newest != "" {
			d.Help += "; the newest is " + missing.Newest
		}
		pass.Report(d)
	}
}
