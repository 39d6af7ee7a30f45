package check

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Validate returns an error if a rule lacks a name or a function, or if two have the same name.
func Validate(rules []*lint.Analyzer) error {
	seen := map[string]bool{}
	for _, rule := range rules {
		switch {
		case rule == nil || rule.Name == "" || rule.Run == nil:
			return errors.New("every rule needs a Name and a Run")
		case seen[rule.Name]:
			return fmt.Errorf("two rules are named %s", rule.Name)
		}
		seen[rule.Name] = true
	}
	return nil
}

// run runs a rule on the head of a change. For recheck, see lint.Pass.
func (c *checker) run(rule *lint.Analyzer, change *repograph.Change, recheck []*repograph.Object) []lint.Diagnostic {
	var diagnostics []lint.Diagnostic
	var failure error
	c.runGuarded(rule, &lint.Pass{
		Graph: change.Head, Change: change, All: c.All, Recheck: recheck,
		Options: c.Options[rule.Name].Custom, Locator: ruleLocator{c.locator},
		Report: func(d lint.Diagnostic) {
			setDefaults(&d, rule)
			diagnostics = append(diagnostics, d)
		},
		Fail: func(err error) { failure = errors.Join(failure, err) },
	})
	if failure != nil {
		c.err = errors.Join(c.err, fmt.Errorf("the rule %s failed: %w", rule.Name, failure))
		return nil
	}
	return diagnostics
}

// runGuarded turns a panic into a failure. Only a runtime error is quoted, since another value may hold a credential.
func (c *checker) runGuarded(rule *lint.Analyzer, pass *lint.Pass) {
	defer func() {
		problem := recover()
		if problem == nil {
			return
		}
		cause := fmt.Sprintf("a panic with a %T", problem)
		if err, isBug := problem.(runtime.Error); isBug {
			cause = err.Error()
		}
		pass.Fail(errors.New("it crashed: " + cause))
		if c.Log != nil {
			c.Log.Error("a rule crashed", "rule", rule.Name, "stack", string(debug.Stack()))
		}
	}()
	rule.Run(pass)
}

func setDefaults(d *lint.Diagnostic, rule *lint.Analyzer) {
	d.Severity = cmp.Or(d.Severity, rule.Severity, lint.Warning)
	if len(d.Subjects) > 0 {
		d.Cause = cmp.Or(d.Cause, d.Subjects[0].Qualified())
	} else if len(d.Paths) > 0 {
		d.Cause = cmp.Or(d.Cause, d.Paths[0])
	}
	d.Key = cmp.Or(d.Key, d.Cause)
}

// ruleLocator is the lint.Locator of a run.
type ruleLocator struct{ *locate.Locator }

func (l ruleLocator) File(ref repograph.Ref) string { return l.Find(ref).Path }
