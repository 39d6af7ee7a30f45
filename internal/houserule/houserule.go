// Package houserule turns the checks of the config, which are written in CEL, into rules.
package houserule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The values of the variable action. None is for an object that the change leaves alone.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
	None   = "none"
)

// maxCost bounds one evaluation, as Kubernetes does for an admission policy. After maxFailures, a check stops.
const maxCost, maxFailures = 1_000_000, 10

// Check is one entry of checks.
type Check struct {
	Name, Assert, Message, Help string
	// Field is the line to point at, such as spec.replicas.
	Field    string
	Severity lint.Severity
	Match    Match
}

// Match selects objects. Each list holds globs of which one must match, or is empty.
type Match struct{ Kinds, Clusters, Namespaces, Names, Paths, Actions []string }

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType), cel.Variable("action", cel.StringType),
		cel.Variable("owner", cel.MapType(cel.StringType, cel.StringType)), cel.Variable("cluster", cel.StringType),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Sets(),
	)
})

// New compiles a check. The error is about its expression.
func New(check Check) (*lint.Analyzer, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Compile(check.Assert)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("%s, at column %d", first.Message, first.Location.Column()+1)
	}
	if result := parsed.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives %s, not true or false", result)
	}
	program, err := env.Program(parsed, cel.CostLimit(maxCost))
	if err != nil {
		return nil, err
	}
	summary, _, _ := strings.Cut(check.Message, "\n")
	return &lint.Analyzer{
		Name: check.Name, Severity: cmp.Or(check.Severity, lint.Error), Compares: len(check.Match.Actions) > 0,
		Doc: fmt.Sprintf("House rule: %s\n\nIt is defined under `checks:` in the config, and asserts:\n\n```\n%s\n```\n", summary, strings.TrimSpace(check.Assert)),
		Run: func(pass *lint.Pass) {
			(&run{Check: check, program: program, pass: pass}).all()
		},
	}, nil
}

type run struct {
	Check
	program  cel.Program
	pass     *lint.Pass
	failures int
}

func (r *run) all() {
	r.reportMiscasedKinds()
	for object := range r.pass.Graph.ObjectsAndRoots() {
		switch before := r.pass.Change.Base.Object(object.ID); {
		case object.Owner == nil && object.Owns.Assumed:
		case before == nil:
			r.judge(object, nil, Create)
		case !before.Manifest.Equal(object.Manifest):
			r.judge(object, before, Update)
		case r.pass.All:
			r.judge(object, before, None)
		}
	}
	for _, object := range r.pass.Recheck {
		r.judge(object, object, None)
	}
	for _, fate := range r.pass.Change.Fates.With(repograph.Deleted) {
		r.judge(nil, fate.Object, Delete)
	}
}

func matches(globs []string, values ...string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		return glob == "*" || slices.ContainsFunc(values, func(value string) bool { return doublestar.MatchUnvalidated(glob, value) })
	})
}

func (r *run) selects(object *repograph.Object, action string) bool {
	m, id := r.Match, object.ID
	isWanted := slices.Contains(m.Actions, action) || len(m.Actions) == 0 && action != Delete
	return isWanted && matches(m.Kinds, id.Kind, id.Kind+"."+id.Group) && matches(m.Clusters, id.Cluster) && matches(m.Namespaces, id.Namespace) &&
		matches(m.Names, id.Name) && (len(m.Paths) == 0 || matches(m.Paths, r.pass.File(object.Ref(""))))
}

func (r *run) judge(after, before *repograph.Object, action string) {
	object := cmp.Or(after, before)
	if r.failures == maxFailures || !r.selects(object, action) {
		return
	}
	d := lint.Diagnostic{
		At: object.Ref(r.Field), Subjects: []repograph.ID{object.ID}, Message: object.ID.Title() + ": " + r.Message,
		Help: cmp.Or(r.Help, "make this true: "+strings.Join(strings.Fields(r.Assert), " ")),
	}
	holds, err := r.evaluate(after, before, action)
	if err != nil {
		r.failures++
		d.Severity, d.Unchecked, d.Worsened = lint.Error, true, true
		d.Key = "not evaluated"
		d.Message = fmt.Sprintf("this check could not be evaluated on %s: %v", object.ID.Title(), err)
		d.Help = "guard a field that may be absent with has(), or write object.?spec.?field.orValue(DEFAULT)"
	}
	if !holds {
		r.pass.Report(d)
	}
}

func (r *run) evaluate(after, before *repograph.Object, action string) (bool, error) {
	object, owner := cmp.Or(after, before), repograph.ID{}
	if object.Owner != nil {
		owner = object.Owner.ID
	}
	value, _, err := r.program.Eval(map[string]any{
		"object": r.document(after), "oldObject": r.document(before), "action": action, "cluster": object.ID.Cluster,
		"owner": map[string]string{"kind": owner.Kind, "namespace": owner.Namespace, "name": owner.Name},
	})
	if err != nil {
		return false, err
	}
	holds, isBoolean := value.Value().(bool)
	if !isBoolean {
		return false, errors.New("it gives neither true nor false")
	}
	return holds, nil
}

// document returns an object with its final namespace, and labels and annotations even if it has none.
// A Secret's own values are not in its manifest.
func (r *run) document(object *repograph.Object) any {
	if object == nil {
		return nil
	}
	var fields manifest.Fields
	_ = object.Manifest.Unmarshal(&fields) // any document fits a map
	manifest.Child(fields, "metadata")["namespace"] = object.ID.Namespace
	manifest.Child(fields, "metadata", "labels")
	manifest.Child(fields, "metadata", "annotations")
	return fields
}
