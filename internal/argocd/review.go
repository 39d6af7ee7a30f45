package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Review adds what Argo CD ignores, forbids or misses in a revision, and what its finalizers would delete.
func (argo) Review(g *repograph.Graph, review *repograph.Review, deletion func(*repograph.Object) repograph.Fates) {
	for object := range g.ObjectsAndRoots() {
		subjects := []repograph.ID{object.ID}
		for _, mistake := range ineffectiveGuards(object) {
			remark := repograph.Remark{Mistake: mistake, Subjects: subjects, Cause: object.ID.String() + " " + string(mistake.At.Field)}
			review.IneffectiveGuards = append(review.IneffectiveGuards, remark)
		}
		for _, mistake := range misspellings(object) {
			remark := repograph.Remark{Mistake: mistake, Subjects: subjects, Cause: object.ID.Qualified() + " " + mistake.At.Text}
			review.IgnoredSettings = append(review.IgnoredSettings, remark)
		}
		review.Cascades = append(review.Cascades, cascadesOf(object, deletion)...)
	}
	projects := newProjects(g)
	for _, app := range g.Owners {
		review.IneffectiveGuards = append(review.IneffectiveGuards, idleIgnores(g, app)...)
		for _, v := range projects.violations(app) {
			project := v.Rule.Object.ID
			message := fmt.Sprintf("%s will not sync: its project %s does not allow %s", app.ID.Title(), project.Name, v.What)
			review.ProjectViolations = append(review.ProjectViolations, repograph.Remark{
				Mistake:  repograph.Mistake{At: v.At, Message: message, Help: v.Help},
				Subjects: slices.Compact([]repograph.ID{app.ID, app.Author().ID}), Cause: project.Qualified() + " " + v.What,
				Related: []repograph.Evidence{{Message: "the project's rule", At: v.Rule}},
			})
		}
	}
	review.UnwatchedInputs = unwatchedInputs(g)
}

func cascadesOf(object *repograph.Object, deletion func(*repograph.Object) repograph.Fates) []repograph.Cascade {
	ofApps := func(finalizers []repograph.Finalizer, apps ...*repograph.Object) repograph.Cascade {
		losses := func() (all []repograph.Fates) {
			for _, app := range apps {
				if len(finalizers) > 0 && app.Owns != nil {
					all = append(all, deletion(app))
				}
			}
			return all
		}
		return repograph.Cascade{Object: object, Finalizers: finalizers, OfApplications: true, Losses: losses}
	}
	switch kind := object.ID.GroupKind(); {
	case kind == AppProject:
		return []repograph.Cascade{{Object: object, Finalizers: finalizersOf(object)}}
	case object.Owns == nil || object.Owns.Object != object || object.Owns.Assumed:
		return nil
	case kind == ApplicationSet:
		return []repograph.Cascade{{Object: object, Finalizers: finalizersOf(object)}, ofApps(generatedFinalizers(object), object.Owns.Objects...)}
	case kind == Application && !isSet(object.Owner):
		return []repograph.Cascade{ofApps(finalizersOf(object), object)}
	}
	return nil
}

// unwatchedInputs groups the Applications that miss some of their inputs by the annotation that their author wrote.
func unwatchedInputs(g *repograph.Graph) []repograph.UnwatchedInputs {
	type annotation struct {
		author repograph.ID
		value  string
	}
	var groups []repograph.UnwatchedInputs
	position := map[annotation]int{}
	for _, app := range g.Owners {
		missed := unwatched(app)
		if len(missed) == 0 {
			continue
		}
		written, at := writtenPaths(app)
		key := annotation{app.Author().ID.In(""), written}
		if _, known := position[key]; !known {
			position[key], groups = len(groups), append(groups, repograph.UnwatchedInputs{Written: written, At: at})
		}
		group := &groups[position[key]]
		group.Apps, group.Missed = append(group.Apps, app), append(group.Missed, missed...)
	}
	for i := range groups {
		slices.Sort(groups[i].Missed)
		groups[i].Missed, groups[i].Complete = slices.Compact(groups[i].Missed), completePaths(groups[i].Apps)
	}
	return groups
}
