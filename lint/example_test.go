package lint_test

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func nothing() *repograph.Change {
	return &repograph.Change{Base: &repograph.Graph{}, Head: &repograph.Graph{}}
}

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
		options := map[string]lint.Options{rule.Name: {Custom: []byte(written)}}
		fmt.Println(lint.Check(lint.Input{Change: nothing(), Rules: []*lint.Analyzer{rule}, Options: options}).Err)
	}
	// Output:
	// the limit is 50
	// <nil>
	// the rule few-owners failed: its options in the config: json: unknown field "limt"
}

func ExamplePass_Fail() {
	fails := &lint.Analyzer{Name: "fails", Run: func(pass *lint.Pass) { pass.Fail(fmt.Errorf("no list of teams for %d owners", len(pass.Graph.Owners))) }}
	crashes := &lint.Analyzer{Name: "crashes", Run: func(pass *lint.Pass) { _ = pass.Graph.Owners[0] }}
	fmt.Println(lint.Check(lint.Input{Change: nothing(), Rules: []*lint.Analyzer{fails, crashes}}).Err)
	// Output:
	// the rule fails failed: no list of teams for 0 owners
	// the rule crashes failed: it crashed: runtime error: index out of range [0] with length 0
}

func ExampleValidate() {
	run := func(*lint.Pass) {}
	fmt.Println(lint.Validate([]*lint.Analyzer{{Name: "naked-pod", Run: run}, {Name: "naked-pod", Run: run}}))
	// Output:
	// two rules are named naked-pod
}
