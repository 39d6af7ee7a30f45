package argocd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/plugin"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (r *renderer) application() controller.Output {
	spec := appOf(r.owner.Object.Manifest)
	r.learned.Prunes, r.learned.Guard, r.learned.ReplaceJob = spec.prunes(), pruneGuard, replaceJob
	r.learned.Suspended = skipsReconcile(r.owner.Object.Manifest)
	r.learned.Manual = r.learned.Suspended || !spec.syncsItself()
	r.learned.References = r.projectReference(spec.Project)
	r.checkDestination(spec)
	r.checkManagedNamespace(spec)
	r.checkLentRevisions(spec.sources())
	objects := r.handler(spec)
	r.learned.GuardsAll = objects.option(&repograph.Manifest{}, "Delete") == "false"
	build := r.sources(spec)
	guardsByDefault := slices.Contains([]string{"false", "confirm"}, objects.option(&repograph.Manifest{}, "Prune"))
	isEmpty := len(build.Manifests) == 0 && len(build.Gaps) == 0 && build.Failure == nil
	r.learned.PausesPruning = spec.prunes() && (guardsByDefault || isEmpty && !spec.SyncPolicy.Automated.AllowEmpty)
	return controller.Output{
		Build:             build,
		Cluster:           r.clusterOf(spec.Destination),
		Namespace:         spec.Destination.Namespace,
		ReachesAnyCluster: unknown.Has(spec.Destination.Name + spec.Destination.Server),
		Handle:            objects.handle,
	}
}

const skipReconcileAnnotation = "argocd.argoproj.io/skip-reconcile"

// skipsReconcile reports whether the controller is told to ignore an Application, even while that is deleted.
func skipsReconcile(app *repograph.Manifest) bool {
	skips, _ := strconv.ParseBool(app.Annotations[skipReconcileAnnotation]) // Argo CD takes any other text for false
	return skips
}

func (r *renderer) sources(spec *appSpec) memo.Build {
	sources := spec.sources()
	if len(sources) == 0 {
		return memo.Failed(repograph.Failure{Message: "it has no source", Field: "spec"})
	}
	var all memo.Build
	for _, s := range sources {
		if !s.onlyLendsFiles() {
			add(&all, r.source(s, sources))
		}
	}
	if all.Failure != nil {
		all.Manifests = nil
	}
	for i, m := range all.Manifests {
		all.Manifests[i] = r.asApplied(m)
	}
	all.Manifests, all.Repeated = lastOfEach(all.Manifests, spec.Destination.Namespace)
	for i, gap := range all.Gaps {
		if len(all.Manifests) == 0 && gap.Kind != repograph.GapRemote && r.learned.Pin == "" {
			all.Gaps[i].Reads = namedPaths(r.owner.Object.Manifest)
		}
	}
	slices.Sort(all.Inputs)
	all.Inputs = slices.Compact(all.Inputs)
	return all
}

// asApplied fills in what only the cluster or an installer knows of a rendered manifest.
func (r *renderer) asApplied(m *repograph.Manifest) *repograph.Manifest {
	if recipe, isForVault := plugin.ForVault(m); isForVault {
		m = recipe.Filter(m, nil)
	}
	if r.owner.Assumed {
		m = controller.AsInstalled(m)
	}
	if r.usesRevision && strings.Contains(m.Name, shortStandInRevision) {
		varying := *m
		varying.NameVaries = true
		return &varying
	}
	return m
}

func add(all *memo.Build, part memo.Build) {
	all.Manifests = append(all.Manifests, part.Manifests...)
	all.Gaps = append(all.Gaps, part.Gaps...)
	all.Assumptions = append(all.Assumptions, part.Assumptions...)
	all.Inputs = append(all.Inputs, part.Inputs...)
	all.Downloads = append(all.Downloads, part.Downloads...)
	all.PatchFiles = append(all.PatchFiles, part.PatchFiles...)
	all.PassedOver = append(all.PassedOver, part.PassedOver...)
	all.Patches = append(all.Patches, part.Patches...)
	all.Repeated = append(all.Repeated, part.Repeated...)
	all.ChartValues = append(all.ChartValues, part.ChartValues...)
	all.Chart, all.ChartVersion = cmp.Or(all.Chart, part.Chart), cmp.Or(all.ChartVersion, part.ChartVersion)
	all.Failure, all.PossibleFailure = cmp.Or(all.Failure, part.Failure), cmp.Or(all.PossibleFailure, part.PossibleFailure)
	all.UnknownValues = append(all.UnknownValues, part.UnknownValues...)
	all.MadeUnknown = all.MadeUnknown || part.MadeUnknown
}

// lastOfEach keeps the last of the manifests that have one identity, and names the owners of which it drops a
// different copy. It changes the list.
func lastOfEach(manifests []*repograph.Manifest, namespace string) (kept []*repograph.Manifest, repeated []repograph.ID) {
	last := make(map[repograph.ID]*repograph.Manifest, len(manifests))
	for i, m := range slices.Backward(manifests) {
		id := manifest.GroupKind(m).Named("", cmp.Or(m.Namespace, namespace), m.Name)
		if last[id] == nil {
			last[id] = m
			continue
		}
		if manifests[i] = nil; isOwnerManifest(m) && !m.Equal(last[id]) {
			repeated = append(repeated, id)
		}
	}
	return slices.DeleteFunc(manifests, func(m *repograph.Manifest) bool { return m == nil }), repeated
}

// projectReference names the project, unless it is the one that Argo CD makes itself.
func (r *renderer) projectReference(name string) []repograph.Reference {
	if name == "" || name == "default" || unknown.Has(name) {
		return nil
	}
	target := AppProject.Named(r.owner.ID.Cluster, r.owner.ID.Namespace, name)
	if r.live.Find(target) == nil {
		// An Application may live in any namespace, but its project is in Argo CD's own.
		for _, other := range r.live.OfKind(target.Cluster, AppProject) {
			if other.Name == name {
				target.Namespace = cmp.Or(other.Namespace, r.owner.Root().ID.Namespace)
			}
		}
	}
	return []repograph.Reference{{Target: target, Field: "spec.project", Role: repograph.Project}}
}
