package check

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
)

// withoutConsequences returns a rule's diagnostics, less those whose cause is an error of a rule in FollowsFrom.
func withoutConsequences(rule *lint.Analyzer, unwaived map[string][]lint.Diagnostic) []lint.Diagnostic {
	causes := map[subject]bool{}
	for _, name := range rule.FollowsFrom {
		for _, d := range unwaived[name] {
			for _, s := range subjectsOf(d) {
				causes[s] = causes[s] || d.Severity == lint.Error
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(unwaived[rule.Name]), func(d lint.Diagnostic) bool {
		subjects := subjectsOf(d)
		return len(subjects) > 0 && causes[subjects[len(subjects)-1]]
	})
}
