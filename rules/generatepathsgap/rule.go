// Package generatepathsgap finds Applications that miss the commits which change them.
package generatepathsgap

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "generate-paths-gap", Doc: doc, Severity: lint.Error, Run: run}

// gap is what one written annotation misses, in all the Applications and clusters that have it.
type gap struct {
	apps   []*repograph.Owner
	missed []string
}

func run(pass *lint.Pass) {
	type annotation struct {
		author repograph.ID
		value  string
	}
	var gaps []*gap
	known := map[annotation]*gap{}
	for _, app := range pass.Graph.Owners {
		missed := argocd.Unwatched(app)
		if len(missed) == 0 {
			continue
		}
		value, _ := argocd.WrittenPaths(app)
		key := annotation{argocd.Author(app).ID.In(""), value}
		if known[key] == nil {
			known[key] = &gap{}
			gaps = append(gaps, known[key])
		}
		known[key].apps, known[key].missed = append(known[key].apps, app), append(known[key].missed, missed...)
	}
	for _, g := range gaps {
		report(pass, g)
	}
}

func report(pass *lint.Pass, g *gap) {
	slices.Sort(g.missed)
	missed := slices.Compact(g.missed)
	changed := slices.IndexFunc(missed, pass.Change.Touches)
	author, example := argocd.Author(g.apps[0]), missed[max(changed, 0)]
	written, at := argocd.WrittenPaths(g.apps[0])
	complete := argocd.CompletePaths(g.apps)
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
	for _, app := range g.apps {
		if id := argocd.Author(app).ID; !slices.Contains(d.Subjects, id) {
			d.Subjects = append(d.Subjects, id)
		}
	}
	for _, app := range g.apps {
		if argocd.Author(app) != app {
			d.Subjects = append(d.Subjects, app.ID)
		}
	}
	pass.Report(d)
}
