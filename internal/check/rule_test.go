package check

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestARuleThatCannotRunEndsTheCheck(t *testing.T) {
	fails := &lint.Analyzer{Name: "fails", Run: func(pass *lint.Pass) { pass.Fail(errors.New("no teams")) }}
	crashes := &lint.Analyzer{Name: "crashes", Run: func(pass *lint.Pass) { _ = pass.Graph.Owners[9] }}
	for want, rules := range map[string][]*lint.Analyzer{
		"the rule fails failed: no teams":                    {fails},
		"the rule crashes failed: it crashed: runtime error": {crashes},
		"two rules are named fails":                          {fails, fails},
		"every rule needs a Name and a Run":                  {{Name: "idle"}},
	} {
		if _, err := Run(input(nil, nil, rules...)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A rule that looks only at what changed finds nothing on base, unless the driver tells it where to look.
func TestBaseIsRecheckedWhereHeadHasAFault(t *testing.T) {
	rule := &lint.Analyzer{Name: "lazy", Run: func(pass *lint.Pass) {
		objects := pass.Recheck
		if pass.Graph.Revision == repograph.Head {
			objects = slices.Collect(pass.Graph.Objects())
		}
		for _, object := range objects {
			pass.Report(lint.Diagnostic{At: object.Ref(""), Subjects: []repograph.ID{object.ID}})
		}
	}}
	in := input(revision{"dev old"}, revision{"dev old", "prod old", "dev new"}, rule)
	expect(t, in, "warning lazy [dev] [Job/db/new]", "warning lazy [prod] [Job/db/old]")
	rule.SameInEveryCluster = true
	expect(t, in, "warning lazy [dev] [Job/db/new]")
}
