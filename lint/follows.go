package lint

import "slices"

// withoutConsequences returns a rule's diagnostics, less those whose cause is an error of a rule in FollowsFrom.
func withoutConsequences(rule *Analyzer, unwaived map[string][]Diagnostic) []Diagnostic {
	causes := map[subject]bool{}
	for _, name := range rule.FollowsFrom {
		for _, d := range unwaived[name] {
			for _, s := range d.subjects() {
				causes[s] = causes[s] || d.Severity == Error
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(unwaived[rule.Name]), func(d Diagnostic) bool {
		subjects := d.subjects()
		return len(subjects) > 0 && causes[subjects[len(subjects)-1]]
	})
}
