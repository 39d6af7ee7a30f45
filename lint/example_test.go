package lint_test

import (
	"errors"
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
)

// The config gives this rule its options as rules: {few-owners: {options: {limit: 50}}}.
func ExamplePass_DecodeOptions() {
	rule := &lint.Analyzer{Name: "few-owners", TakesOptions: true, Run: func(pass *lint.Pass) {
		options := struct {
			Limit int `json:"limit"`
		}{Limit: 100}
		if pass.DecodeOptions(&options) {
			fmt.Println("the limit is", options.Limit)
		}
	}}
	for _, written := range []string{`{"limit": 50}`, `{"limt": 50}`} {
		rule.Run(&lint.Pass{Options: []byte(written), Fail: func(err error) { fmt.Println(err) }})
	}
	// Output:
	// the limit is 50
	// its options in the config: json: unknown field "limt"
}

// A rule that can't do its job must not pass for one that found nothing.
func ExamplePass_fail() {
	rule := &lint.Analyzer{Name: "known-teams", Run: func(pass *lint.Pass) {
		pass.Fail(errors.New("the list of teams is empty"))
	}}
	rule.Run(&lint.Pass{Fail: func(err error) { fmt.Println(err) }})
	// Output: the list of teams is empty
}
