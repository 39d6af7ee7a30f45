package argocd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// asUpdated returns the Applications that a set has once it has run. It leaves alone one whose destination is
// invalid, all that it has if its policy says so, and the fields that it is told to ignore.
func (r *renderer) asUpdated(spec *setSpec, policy setPolicy, generated []*repograph.Manifest) []*repograph.Manifest {
	var apps []*repograph.Manifest
	for _, app := range generated {
		fault, field := appOf(app).Destination.fault()
		switch {
		case fault != "" && app.Inferred == repograph.NotInferred:
			r.refuseGenerated(fault, field)
			app = r.deployedApplication(app)
		case !policy.updates():
			if live := r.deployedApplication(app); live != nil && live.Origin.Field == templateField { // it takes over one that was written by hand
				r.noteKeptFinalizer(app, live, policy)
				app = live
			}
		case len(spec.IgnoreApplicationDifferences) > 0:
			app = r.withIgnoredFields(app, spec.IgnoreApplicationDifferences)
		}
		if app != nil {
			apps = append(apps, app)
		}
	}
	return apps
}

// refuseGenerated reports the first Application whose destination is invalid, as one slip in the template spoils them all.
func (r *renderer) refuseGenerated(fault, field string) {
	field = templateField + ".spec.destination." + field
	if !slices.ContainsFunc(r.learned.Refusals, func(known repograph.Failure) bool { return known.Field == field }) {
		r.refuse(repograph.Failure{Message: "it can't make an Application, as " + fault, Field: field, Help: destinationHelp}, repograph.Assumption{})
	}
}

// deployedApplication returns a generated Application as base has it, or nil.
func (r *renderer) deployedApplication(app *repograph.Manifest) *repograph.Manifest {
	deployed := r.deployed()
	if deployed == nil {
		return nil
	}
	return deployed.live.Find(Application.Named(r.owner.ID.Cluster, cmp.Or(app.Namespace, r.owner.ID.Namespace), app.Name))
}

// withIgnoredFields gives an Application the deployed value of each field that its set ignores, and notes the first edit that this undoes.
func (r *renderer) withIgnoredFields(app *repograph.Manifest, rules []ignoreRule) *repograph.Manifest {
	live := r.deployedApplication(app)
	if live == nil || live.Equal(app) {
		return app
	}
	for i, rule := range rules {
		if rule.Name != "" && rule.Name != app.Name {
			continue
		}
		at := r.owner.Object.At(repograph.Path("spec.ignoreApplicationDifferences").Index(i))
		wanted, _ := rule.parts(app, at)
		had, _ := rule.parts(live, at)
		updated := manifest.Edit(app, func(fields manifest.Fields) {
			restore(fields, manifest.FieldsOf(live), slices.Concat(wanted, had))
		})
		if undone := manifest.Differences(updated, app); len(undone) > 0 {
			r.withhold(app, undone[0], evidence(at, "this has it ignored"), "it ignores that field", "take the field out of `ignoreApplicationDifferences`")
		}
		app = updated
	}
	return app
}

// noteKeptFinalizer tells of the one edit that a set which updates nothing must not drop in silence, since a later deletion relies on it.
func (r *renderer) noteKeptFinalizer(app, live *repograph.Manifest, policy setPolicy) {
	isCascading := func(name string) bool { return slices.Contains(cascadeFinalizers, name) }
	if slices.ContainsFunc(live.Finalizers, isCascading) && !slices.ContainsFunc(app.Finalizers, isCascading) {
		why := evidence(r.owner.Ref("spec.syncPolicy"), "deleting one of them still deletes its objects")
		r.withhold(app, finalizersField, why, "its policy is "+string(policy), "let the set update its Applications")
	}
}

func (r *renderer) withhold(app *repograph.Manifest, field repograph.Path, why repograph.Evidence, reason, remedy string) {
	set := r.owner.ID
	r.learned.Withheld = append(r.learned.Withheld, repograph.Remark{
		Subjects: []repograph.ID{set, Application.Named(set.Cluster, set.Namespace, app.Name)}, Cause: set.Qualified() + " " + string(field),
		Related: []repograph.Evidence{why},
		Mistake: repograph.Mistake{
			At:      r.owner.Object.At(repograph.Path(templateField).Append(field.Steps()...)),
			Message: fmt.Sprintf("the edit of %s will not reach the Applications that %s has already: %s", field, set.Title(), reason),
			Help:    remedy + " first, or change the live Applications by hand",
		},
	})
}

// restore copies some parts of a live document into a wanted one. A set's patch replaces a list as a whole,
// so a part of a list is kept only if nothing else in that list changes.
func restore(wanted, live manifest.Fields, parts []controller.Ignored) {
	var keys [][]string
	for _, part := range parts {
		keys = append(keys, part.Keys)
	}
	restored(wanted, live, keys)
}

// restored returns a value with the live value at the end of each chain of keys. It changes the mappings in it.
func restored(wanted, live any, chains [][]string) any {
	below := map[string][][]string{}
	for _, keys := range chains {
		if len(keys) == 0 {
			return live
		}
		below[keys[0]] = append(below[keys[0]], keys[1:])
	}
	if items, isList := wanted.([]any); isList {
		return restoredList(items, live, below)
	}
	fields, isMapping := wanted.(manifest.Fields)
	liveFields, _ := live.(manifest.Fields)
	if !isMapping {
		fields = manifest.Fields{}
	}
	for key, rest := range below {
		if fields[key] = restored(fields[key], liveFields[key], rest); fields[key] == nil {
			delete(fields, key)
		}
	}
	if !isMapping && len(fields) == 0 {
		return wanted
	}
	return fields
}

func restoredList(wanted []any, live any, below map[string][][]string) any {
	items := convert[[]any](wanted)
	liveItems, _ := live.([]any)
	for i := range min(len(items), len(liveItems)) {
		if chains := below[fmt.Sprint(i)]; chains != nil {
			items[i] = restored(items[i], liveItems[i], chains)
		}
	}
	got, _ := json.Marshal(items) // both came from JSON
	was, _ := json.Marshal(live)
	if bytes.Equal(got, was) {
		return live
	}
	return wanted
}
