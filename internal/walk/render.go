package walk

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (w *Walker) newOwner(object *repograph.Object) *repograph.Owner {
	return &repograph.Owner{ID: object.ID, Object: object, Engine: w.settings.Controllers.For(object.ID.GroupKind()).Engine()}
}

func (w *Walker) refuse(object *repograph.Object) *render {
	owner := w.newOwner(object)
	owner.Gaps = []repograph.Gap{{Kind: repograph.GapLimit, Reason: fmt.Sprintf("Kustomizations, releases and Applications nest deeper than %d, or number more than %d", maxOwnerDepth, maxOwners)}}
	return &render{owner: owner, lookups: &lookups{}}
}

// render renders one owner. Root is empty unless the owner is a root. Earlier is its render in the pass before, or nil.
func (w *Walker) render(ctx context.Context, object *repograph.Object, root controller.Root, live cluster, earlier *render) *render {
	owner, asked := w.newOwner(object), &lookups{cluster: live}
	owner.Assumed = root.Assumed
	out := w.output(ctx, owner, asked)
	out.Owner.ID, out.Owner.Object, out.Owner.Engine, out.Owner.Assumed = owner.ID, object, owner.Engine, root.Assumed
	*owner = out.Owner
	owner.Inputs, owner.PatchFiles, owner.Patches, owner.Chart = out.Inputs, out.PatchFiles, out.Patches, out.Chart
	owner.Downloads = slices.Concat(out.Owner.Downloads, out.Downloads)
	owner.Undefined, owner.Gaps, owner.Failure = out.Undefined, out.Gaps, out.Failure
	owner.ChartVersion, owner.InstallFailure, owner.UpgradeFailure = out.ChartVersion, out.InstallFailure, out.UpgradeFailure
	owner.ChartValues = w.withText(out.ChartValues, out.Inputs)
	owner.PossibleFailure, owner.UnknownValues, owner.PassedOver = out.PossibleFailure, out.UnknownValues, out.PassedOver
	owner.Assumptions = slices.Concat(root.Assumptions, out.Owner.Assumptions, out.Assumptions)
	if out.Cluster == "" {
		out.Cluster = owner.ID.Cluster
	}
	owner.Destination = repograph.Destination{Cluster: out.Cluster, Namespace: out.Namespace}
	setScopes(owner, out)
	for _, id := range out.Repeated {
		owner.Repeated = append(owner.Repeated, id.In(out.Cluster))
	}
	objects := make([]repograph.Object, len(out.Manifests))
	for i, m := range out.Manifests {
		id := manifest.GroupKind(m).Named(out.Cluster, m.Namespace, m.Name)
		if namespaced, _ := live.current.Namespaced(id.GroupKind()); !namespaced {
			id.Namespace = ""
		} else if id.Namespace == "" {
			id.Namespace = out.Namespace
		}
		objects[i] = repograph.Object{ID: id, Manifest: m, Owner: owner, Revision: w.revision}
		if out.Handle != nil {
			objects[i].Handling = out.Handle(&objects[i])
		}
		owner.Objects = append(owner.Objects, &objects[i])
	}
	if earlier != nil && slices.EqualFunc(earlier.owner.Objects, owner.Objects, isRepeatedBy(out)) {
		owner.Objects = earlier.owner.Objects // so the renders of the owners among them still count
	}
	if left := w.leftovers[owner.ID]; left != nil && left.object == object {
		owner.Leftover = &left.Leftover
	}
	return &render{owner, asked, out.UnusedValues}
}

// isRepeatedBy returns a test for whether an output gives an object of an earlier render again, and handles it the same.
func isRepeatedBy(out controller.Output) func(earlier, again *repograph.Object) bool {
	return func(earlier, again *repograph.Object) bool {
		if earlier.ID != again.ID || !reflect.DeepEqual(earlier.Manifest, again.Manifest) {
			return false
		}
		return out.Handle == nil || reflect.DeepEqual(earlier.Handling, out.Handle(earlier))
	}
}

// withText reads the values files of some charts. It leaves out a chart with a file of another repository.
func (w *Walker) withText(charts []repograph.ChartValues, inputs []string) []repograph.ChartValues {
	charts = slices.DeleteFunc(slices.Clone(charts), func(chart repograph.ChartValues) bool {
		return len(chart.Files) == 0 || slices.ContainsFunc(chart.Files, func(file repograph.ValuesFile) bool {
			return !w.rev.Files.Exists(file.Path) || !slices.Contains(inputs, file.Path)
		})
	})
	for i := range charts {
		charts[i].Files = slices.Clone(charts[i].Files) // the build is shared
		for j, file := range charts[i].Files {
			charts[i].Files[j].Text, _ = w.rev.Files.ReadFile(file.Path) // the render has read it
		}
	}
	return charts
}

// output asks an owner's controller what it applies. A panic or a stopped run makes a gap.
func (w *Walker) output(ctx context.Context, owner *repograph.Owner, live controller.Live) (out controller.Output) {
	if err := ctx.Err(); err != nil {
		return controller.Output{Build: memo.Unknown(repograph.GapLimit, "the run was stopped: %v", err)}
	}
	start := time.Now()
	defer func() {
		if problem := recover(); problem != nil {
			out = controller.Output{Build: w.rev.Cache.Crashed(problem)}
		}
		if took := time.Since(start); took > worthLogging {
			w.rev.Cache.Logger().Info("built",
				"revision", w.revision, "cluster", owner.ID.Cluster, "owner", owner.ID.String(), "ms", took.Milliseconds())
		}
	}()
	return w.settings.Controllers.For(owner.ID.GroupKind()).Render(ctx, w.rev, live, owner)
}

// setScopes tells each gap what it could hold. One that has no scope of its own gets that of its owner.
func setScopes(owner *repograph.Owner, out controller.Output) {
	if !out.ReachesAnyCluster {
		owner.Scope.Cluster = owner.Destination.Cluster
	}
	owner.Gaps = slices.Clone(owner.Gaps) // the build is shared
	for i := range owner.Gaps {
		scope := &owner.Gaps[i].Scope
		switch scope.Kinds {
		case repograph.AnyKind:
			*scope = owner.Scope
		case repograph.BaseKinds:
			scope.Namespaces = owner.Scope.Namespaces
		case repograph.ChartKinds:
			if out.Namespace != "" { // it gets the chart's objects that name none
				scope.Namespaces = append(slices.Clip(scope.Namespaces), out.Namespace)
			}
		}
		scope.Cluster = owner.Scope.Cluster
	}
}
