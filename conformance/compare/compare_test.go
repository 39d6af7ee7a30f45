package compare

import (
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

const (
	claim    outcome.ID = "PersistentVolumeClaim/shop/data"
	settings outcome.ID = "ConfigMap/shop/settings"
	app      outcome.ID = "Application/argocd/shop"
	release  outcome.ID = "HelmRelease/shop/shop"
	parent   outcome.ID = "Application/argocd/root"
)

type (
	ids      = []outcome.ID
	outcomes = []outcome.Outcome
)

func says(severity, rule string, subjects ...outcome.ID) []Finding {
	return []Finding{{Severity: severity, Rule: rule, Subjects: subjects}}
}

func plans(action, result string, id outcome.ID) []Change {
	return []Change{{Action: action, Outcome: result, Object: id, From: app, To: app, Fields: []string{"data.a"}}}
}

func troubled(troubles ...outcome.Trouble) outcome.Outcome {
	return outcome.Outcome{Kept: ids{claim}, Troubles: troubles}
}

func TestCompare(t *testing.T) {
	lost, kept := outcome.Outcome{Recreated: ids{claim}}, outcome.Outcome{Kept: ids{claim, settings}}
	fails := outcome.Trouble{Object: app, Involves: ids{claim}}
	waits := outcome.Trouble{Object: parent, WaitsFor: ids{app}}
	deletes, races, refuses := plans("delete", "", claim), plans("delete", "raced", claim), plans("update", "refused", claim)
	for _, test := range []struct {
		name     string
		answer   Answer
		outcomes outcomes
		want     []Kind
	}{
		{"nothing happens", Answer{}, outcomes{kept}, nil},

		{"a loss is reported", Answer{says("warning", "destructive-prune", claim), deletes}, outcomes{lost}, nil},
		{"a loss in one order is missed", Answer{}, outcomes{kept, lost}, []Kind{MissedLoss}},
		{"a loss is only planned", Answer{nil, deletes}, outcomes{lost}, []Kind{MissedLoss}},
		{
			"a lost claim is only a note", Answer{says("note", "destructive-prune", claim), deletes},
			outcomes{lost}, []Kind{MissedLoss},
		},
		{
			"advice names a lost claim", Answer{says("warning", "resources-finalizer", claim), deletes},
			outcomes{lost}, []Kind{MissedLoss},
		},
		{"a reinstall names the owner", Answer{says("error", "helm-reinstall", app), deletes}, outcomes{lost}, nil},
		{
			"a ConfigMap goes as planned", Answer{nil, plans("delete", "", settings)},
			outcomes{{Deleted: ids{settings}}}, nil,
		},
		{"a ConfigMap goes unplanned", Answer{}, outcomes{{Deleted: ids{settings}}}, []Kind{UnplannedDeletion}},

		{"a race is lost once", Answer{says("error", "unsafe-move", claim), races}, outcomes{kept, lost}, nil},
		{"a race is never lost", Answer{says("error", "unsafe-move", claim), races}, outcomes{kept}, nil},
		{
			"a race is called certain", Answer{says("error", "unsafe-move", claim), deletes},
			outcomes{kept, lost}, []Kind{RaceCalledCertain},
		},
		{
			"a certain loss never comes", Answer{says("error", "unsafe-move", claim), deletes},
			outcomes{kept}, []Kind{FalseError, FalseDeletion},
		},

		{
			"a failure is reported", Answer{says("error", "immutable-change", claim), refuses},
			outcomes{troubled(fails)}, nil,
		},
		{"a failure is missed", Answer{}, outcomes{troubled(fails)}, []Kind{MissedFailure}},
		{
			"advice is no report", Answer{says("warning", "resources-finalizer", app), nil},
			outcomes{troubled(fails)}, []Kind{MissedFailure},
		},
		{"a failure is old", Answer{}, outcomes{{Troubles: []outcome.Trouble{fails}, TroubledBefore: ids{app}}}, nil},
		{
			"a failure never comes", Answer{says("error", "immutable-change", claim), refuses},
			outcomes{kept}, []Kind{FalseError, FalseRefusal},
		},
		{
			"a deletion waits for a failure to be fixed", Answer{says("error", "build-failed", app), deletes},
			outcomes{troubled(fails)}, nil,
		},
		{
			"an owner stays and fails", Answer{says("error", "build-failed", app), slices.Concat(deletes, plans("delete", "", app))},
			outcomes{troubled(fails)}, []Kind{FalseDeletion},
		},
		{
			"a failure waits for the chart's next version",
			Answer{
				slices.Concat(says("error", "immutable-change", claim), says("warning", "ineffective-change", release)),
				[]Change{{Action: "update", Outcome: "refused", Object: claim, From: release, To: release}},
			},
			outcomes{kept}, nil,
		},
		{"a hang is missed", Answer{}, outcomes{troubled(outcome.Trouble{Object: app, Hangs: true})}, []Kind{MissedHang}},
		{
			"a parent waits for a reported child", Answer{says("error", "build-failed", app), nil},
			outcomes{troubled(fails, waits)}, nil,
		},
		{
			"a parent fails beside a reported child", Answer{says("error", "build-failed", app), nil},
			outcomes{troubled(fails, outcome.Trouble{Object: parent, Involves: ids{app}})}, []Kind{MissedFailure},
		},
		{
			"two wait for each other", Answer{},
			outcomes{troubled(waits, outcome.Trouble{Object: app, WaitsFor: ids{parent}})}, []Kind{MissedFailure},
		},

		{"an object arrives", Answer{nil, plans("create", "", settings)}, outcomes{{Created: ids{settings}}}, nil},
		{"an object never arrives", Answer{nil, plans("create", "", settings)}, outcomes{{}}, []Kind{NeverArrived}},
		{"an edit arrives", Answer{nil, plans("update", "", settings)}, outcomes{{Changed: ids{settings}}}, nil},
		{"an edit never arrives", Answer{nil, plans("update", "", settings)}, outcomes{kept}, []Kind{NeverArrived}},
	} {
		var trials outcome.Trials
		for _, o := range test.outcomes {
			trials = trials.With(outcome.Up, o)
		}
		verdict := Compare(test.answer, trials)
		if got := verdict.Kinds(); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
		if (verdict.UnseenRaces == 1) != (test.name == "a race is never lost") {
			t.Errorf("%s: %d unseen races", test.name, verdict.UnseenRaces)
		}
	}
}
