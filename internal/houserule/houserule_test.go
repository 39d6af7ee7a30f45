package houserule_test

import (
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/houserule"
	"github.com/gitopsvet/gitopsvet/lint"
)

func TestNewRefusesWhatIsNoAssertion(t *testing.T) {
	for assertion, want := range map[string]string{
		"object.spec.replicas >":  "at column 23",
		"objet.spec.replicas > 1": "undeclared reference to 'objet'",
		"cluster + action":        "it gives string, not true or false",
	} {
		if _, err := houserule.New(houserule.Check{Assert: assertion}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", assertion, err, want)
		}
	}
}

func TestOnlyACheckOfActionsComparesRevisions(t *testing.T) {
	check := houserule.Check{Name: "paused", Assert: "object.spec.paused", Message: "is running"}
	rule, err := houserule.New(check)
	if err != nil {
		t.Fatal(err)
	}
	if rule.Compares || rule.Severity != lint.Error {
		t.Errorf("by default, got Compares %t and severity %s", rule.Compares, rule.Severity)
	}
	check.Match.Actions, check.Severity = []string{houserule.Delete}, lint.Note
	if rule, err = houserule.New(check); err != nil {
		t.Fatal(err)
	}
	if !rule.Compares || rule.Severity != lint.Note {
		t.Errorf("with an action, got Compares %t and severity %s", rule.Compares, rule.Severity)
	}
}
