package argocd

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// homeNamespace is given to a root that has none, since kubectl apply -n supplies it.
const homeNamespace = "argocd"

// Offer returns everything with an Application that a person could apply: a file, an overlay, or a chart with one values file.
func (argo) Offer(rev *controller.Revision, declared []controller.DeclaredRoot) controller.Offer {
	var offer controller.Offer
	for _, root := range declared {
		offer.Candidates = append(offer.Candidates, declaredCandidate(rev, root))
	}
	written := scan(rev)
	offer.Unreadable = written.Broken
	if len(written.Owners)+len(written.Mentions)+len(written.Inflaters) == 0 {
		return offer
	}
	loose := map[string][]*repograph.Manifest{}
	for _, m := range written.Owners {
		if !rev.Overlays().Lists(m.Origin.Path) {
			loose[m.Origin.Path] = append(loose[m.Origin.Path], m)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(loose)) {
		offer.Candidates = append(offer.Candidates, fileCandidate(file, loose[file]))
	}
	overlays := rev.Overlays().Above(written.Mentions)
	for _, file := range written.Inflaters {
		overlays = append(overlays, rev.Overlays().Including(file)...)
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(overlays))) {
		offer.Candidates = append(offer.Candidates, overlayCandidate(rev, file))
	}
	charts := map[string]bool{}
	for _, file := range written.Mentions {
		if dir := sourcefile.ChartOf(file, rev.Files.Exists); dir != "" && !charts[dir] {
			charts[dir] = true
			offer.Candidates = append(offer.Candidates, chartCandidates(rev, dir)...)
		}
	}
	offer.Context = slices.DeleteFunc(slices.Clone(written.Context), func(m *repograph.Manifest) bool {
		return rev.Overlays().Lists(m.Origin.Path)
	})
	return offer
}

func newCandidate(file, declaredAs, evidence string, open func() ([]controller.Root, []string)) controller.Candidate {
	return controller.Candidate{File: file, Path: declaredAs, Basis: controller.Unreferenced, Evidence: evidence, Open: open, Self: asApplied}
}

// newRoot makes a root of an owner. File is where it is written, unless its renderer knows better.
func newRoot(m *repograph.Manifest, file string) controller.Root {
	placed := *manifest.InNamespace(m, homeNamespace)
	placed.Origin.Path = cmp.Or(placed.Origin.Path, file)
	return controller.Root{Manifest: &placed}
}

// asApplied returns an object's manifest if it is the root itself.
func asApplied(root *repograph.Owner, object *repograph.Object) *repograph.Manifest {
	if object.ID.GroupKind() != root.ID.GroupKind() || object.ID.Name != root.ID.Name {
		return nil
	}
	if object.ID.Cluster != root.ID.Cluster && appOf(object.Manifest).Destination != appOf(root.Object.Manifest).Destination {
		return nil
	}
	return newRoot(manifest.InNamespace(object.Manifest, object.ID.Namespace), root.Object.Manifest.Origin.Path).Manifest
}

func fileCandidate(file string, owners []*repograph.Manifest) controller.Candidate {
	c := newCandidate(file, file, "it holds an "+owners[0].Kind+" that nothing in git applies", func() (roots []controller.Root, _ []string) {
		for _, m := range owners {
			roots = append(roots, newRoot(m, file))
		}
		return roots, nil
	})
	for _, m := range owners {
		for _, use := range sourceUses(m) {
			c.Reads = append(c.Reads, use.Dir)
		}
	}
	return c
}

// appliedByHand makes an Application that does what a person does who applies a directory.
func appliedByHand(file, dir string, s source) controller.Root {
	s.RepoURL, s.Path = thisRepository, dir
	return standInRoot(file, strings.ReplaceAll(dir, "/", ":"), "source", s)
}

// standInRoot makes an Application for what an installer applies. Field is source or sources.
func standInRoot(file, name, field string, value any) controller.Root {
	m, _ := manifest.New(manifest.Fields{ // all of it is valid JSON
		"apiVersion": group + "/v1alpha1", "kind": Application.Kind,
		"metadata": manifest.Fields{"name": "root:" + name},
		"spec": manifest.Fields{
			"project": "default", field: value,
			"destination": manifest.Fields{"server": localServer, "namespace": homeNamespace},
			"syncPolicy":  manifest.Fields{"automated": manifest.Fields{"prune": true}},
		},
	})
	root := newRoot(m, file)
	root.Assumed = true
	return root
}

func declaredCandidate(rev *controller.Revision, declared controller.DeclaredRoot) controller.Candidate {
	if declared.Remote.Chart != "" {
		return remoteChartCandidate(declared)
	}
	name, _ := tree.Join(".", declared.Path)
	file, dir, s := name, name, source{}
	view := rev.View(rev.Files)
	switch {
	case view.IsFile(name):
		dir, s.Directory.Include = path.Dir(name), path.Base(name)
	case declared.Recurse:
		s.Directory = directoryOptions{Recurse: true, Exclude: declared.Exclude}
		file = configFileOf(declared)
	case detectTool(view, dir) == kustomizeTool:
		file, _ = kustomize.File(view, dir)
	case detectTool(view, dir) == helmTool:
		file, s.Helm = path.Join(dir, chartFile), releaseOptions(dir, declared.Values, declared.ValueFiles...)
	case len(rev.Files.Under(dir)) > 0:
		file = rev.Files.Under(dir)[0].Path
	}
	c := newCandidate(file, name, "the config or a flag names it", func() ([]controller.Root, []string) {
		return []controller.Root{appliedByHand(file, dir, s)}, nil
	})
	c.Basis, c.Cluster = controller.Declared, declared.Name
	return c
}

// remoteChartCandidate stands for a Helm release of a chart that is not in the repository. Its values files are.
func remoteChartCandidate(declared controller.DeclaredRoot) controller.Candidate {
	remote, file := declared.Remote, configFileOf(declared)
	chart := source{RepoURL: remote.RepoURL, Chart: remote.Chart, TargetRevision: remote.Version, Helm: releaseOptions(remote.Chart, declared.Values)}
	chart.RepoURL = strings.TrimPrefix(remote.RepoURL, "oci://") // with the scheme, Argo CD ignores the chart's name
	for _, name := range declared.ValueFiles {
		chart.Helm.ValueFiles = append(chart.Helm.ValueFiles, path.Join("$values", name))
	}
	c := newCandidate(file, remote.Chart, "the config names it", func() ([]controller.Root, []string) {
		return []controller.Root{standInRoot(file, remote.Chart, "sources", []source{chart, {RepoURL: thisRepository, Ref: "values"}})}, nil
	})
	c.Basis, c.Cluster = controller.Declared, declared.Name
	return c
}

// configFileOf returns the file that declares a root, for one that no single file of its own stands for.
func configFileOf(declared controller.DeclaredRoot) string {
	return path.Base(declared.Place[:max(strings.LastIndexByte(declared.Place, ':'), 0)])
}

// renderByHand renders a stand-in, and returns the owners in its output as roots.
func renderByHand(rev *controller.Revision, whole controller.Root) ([]controller.Root, memo.Build) {
	m := *whole.Manifest
	m.Origin.Path = rev.Path(m.Origin.Path)
	owner := &repograph.Owner{ID: Application.Named("", m.Namespace, m.Name), Object: &repograph.Object{Manifest: &m}}
	build := (&renderer{rev: rev, owner: owner}).sources(appOf(&m))
	var roots []controller.Root
	var context []*repograph.Manifest
	for _, rendered := range controller.AllAsInstalled(build.Manifests) {
		if isWhole(rendered) {
			roots = append(roots, newRoot(rendered, m.Origin.Path))
		} else if isContext(rendered) {
			context = append(context, newRoot(rendered, m.Origin.Path).Manifest)
		}
	}
	if len(roots) > 0 {
		roots[0].Context = context
	}
	return roots, build
}

func overlayCandidate(rev *controller.Revision, file string) controller.Candidate {
	dir := path.Dir(file)
	return newCandidate(file, dir, "its kustomization lists Applications, and nothing in git applies it", func() ([]controller.Root, []string) {
		whole := appliedByHand(file, dir, source{})
		roots, build := renderByHand(rev, whole)
		if build.Failure == nil && (len(roots) > 0 || len(build.Gaps) == 0) {
			return roots, build.Inputs
		}
		// What can't be built still needs a root, or nothing would say so.
		for _, m := range scan(rev).Owners {
			if m.Kind == Application.Kind && tree.Within(m.Origin.Path, dir) && rev.Overlays().Lists(m.Origin.Path) &&
				slices.ContainsFunc(sourceUses(m), func(use controller.SourceUse) bool { return use.Dir == dir }) {
				return []controller.Root{newRoot(m, file)}, build.Inputs
			}
		}
		return []controller.Root{whole}, build.Inputs
	})
}

var valuesFileName = regexp.MustCompile(`^(values[-._/].+|.+[-._]values)\.ya?ml$`)

// chartCandidates returns the installs of a chart: with its own values, and with each of its other values files.
func chartCandidates(rev *controller.Revision, dir string) []controller.Candidate {
	chart := path.Join(dir, chartFile)
	if path.Base(path.Dir(dir)) == "charts" && rev.Files.Exists(path.Join(dir, "../..", chartFile)) {
		return nil // a subchart
	}
	install := func(file string, valueFiles ...string) controller.Candidate {
		c := newCandidate(file, dir, "its chart makes Applications, and nothing in git applies it", func() ([]controller.Root, []string) {
			return installChart(rev, file, dir, valueFiles)
		})
		c.Chart = chart
		return c
	}
	candidates := []controller.Candidate{install(chart)}
	for _, file := range rev.Files.Under(dir) {
		relative := strings.TrimPrefix(file.Path, dir+"/")
		if valuesFileName.MatchString(relative) && !strings.HasPrefix(relative, "templates/") && !strings.HasPrefix(relative, "ci/") && !rev.Excluded(file.Path) {
			candidates = append(candidates, install(file.Path, relative))
			candidates[0].OnlyIfSelfApplied = true
		}
	}
	return candidates
}
