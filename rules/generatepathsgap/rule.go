// Package generatepathsgap finds Applications that miss the commits which change them.
package generatepathsgap

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "generate-paths-gap", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	for _, unwatched := range pass.Graph.Review.UnwatchedInputs {
		report(pass, unwatched)
	}
}

func report(pass *lint.Pass, g repograph.UnwatchedInputs) {
	missed, at, written, complete := g.Missed, g.At, g.Written, g.Complete
	changed := slices.IndexFunc(missed, pass.Change.Touches)
	author, example := g.Apps[0].Author(), missed[max(changed, 0)]
	d := lint.Diagnostic{
		At: at, Worsened: changed >= 0, Cause: author.ID.Qualified() + " " + written, Key: "unwatched",
		Message: fmt.Sprintf("%s can report Synced with old manifests: manifest-generate-paths misses %s", author.ID.Title(), example),
		Help:    fmt.Sprintf("set it to `%s`", complete),
		Fix:     []lint.Edit{{At: at.Narrow(written), NewText: complete}},
	}
	if len(missed) > 1 {
		d.Message += fmt.Sprintf(", one of %d files that it reads and does not watch", len(missed))
	}
	if changed >= 0 {
		d.Related = []repograph.Evidence{{Message: "this change touches it", At: repograph.Ref{Revision: repograph.Head, Path: example}}}
	}
	for _, app := range g.Apps {
		if id := app.Author().ID; !slices.Contains(d.Subjects, id) {
			d.Subjects = append(d.Subjects, id)
		}
	}
	for _, app := range g.Apps {
		if app.Author() != app {
			d.Subjects = append(d.Subjects, app.ID)
		}
	}
	pass.Report(d)
}
