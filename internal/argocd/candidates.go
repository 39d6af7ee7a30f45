package argocd

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// homeNamespace is given to a root that has none, since kubectl apply -n supplies it.
const homeNamespace = "argocd"

// candidate is an owner that may be a root.
type candidate struct {
	controller.Root
	*entry
	// reach is nil until it is walked.
	reach *reach
	order int
}

// entry is something that a person can apply: a file, an overlay, or a chart with one values file.
type entry struct {
	// place is the file that stands for it. Whatever reads that file applies it.
	place    string
	declared bool
	// chart is the Chart.yaml of a chart, and hasVariants tells that it has more values files.
	chart       string
	hasVariants bool
	// inputs are the files of an overlay.
	inputs []string
}

func newCandidate(m *repograph.Manifest, from *entry, context []*repograph.Manifest) *candidate {
	m = inNamespace(m, homeNamespace)
	if m.Origin.Path == "" {
		placed := *m
		placed.Origin.Path, m = from.place, &placed
	}
	return &candidate{Root: controller.Root{Manifest: m, Context: context}, entry: from}
}

func inNamespace(m *repograph.Manifest, namespace string) *repograph.Manifest {
	if m.Namespace != "" {
		return m
	}
	return manifest.Edit(m, func(fields manifest.Fields) { manifest.Child(fields, "metadata")["namespace"] = namespace })
}

// standFor makes an Application that does what a person does who applies a directory.
func standFor(from *entry, dir string, s source) *candidate {
	s.RepoURL, s.Path = thisRepository, dir
	m, _ := manifest.New(manifest.Fields{ // all of it is valid JSON
		"apiVersion": group + "/v1alpha1", "kind": Application.Kind,
		"metadata": manifest.Fields{"name": "root:" + strings.ReplaceAll(dir, "/", ":")},
		"spec": manifest.Fields{
			"project": "default", "source": s,
			"destination": manifest.Fields{"server": localServer, "namespace": homeNamespace},
			"syncPolicy":  manifest.Fields{"automated": manifest.Fields{"prune": true}},
		},
	})
	c := newCandidate(m, from, nil)
	c.Assumed = true
	return c
}

func declaredCandidate(files *tree.Tree, declared string) *candidate {
	dir, _ := tree.Join(".", declared)
	if _, isFile := files.File(dir); isFile {
		return standFor(&entry{place: dir, declared: true}, path.Dir(dir), source{Directory: directoryOptions{Include: path.Base(dir)}})
	}
	from, s := &entry{place: dir, declared: true}, source{}
	view := tree.NewView(files, nil)
	switch detectTool(view, dir) {
	case kustomizeTool:
		from.place, _ = kustomize.File(view, dir)
	case helmTool:
		from.place, s.Helm.ReleaseName = path.Join(dir, chartFile), releaseName(dir)
	default:
		if below := files.Under(dir); len(below) > 0 {
			from.place = below[0].Path
		}
	}
	return standFor(from, dir, s)
}

func releaseName(dir string) string { return cmp.Or(normalize(path.Base(dir)), "root") }

// finder gathers the candidates of one revision.
type finder struct {
	rev *controller.Revision
	// listedBy holds the kustomization files that list a file or directory as a resource.
	listedBy    map[string][]string
	isPatch     map[string]bool
	isComponent map[string]bool
}

func newFinder(rev *controller.Revision) *finder {
	f := &finder{rev, map[string][]string{}, map[string]bool{}, map[string]bool{}}
	for _, file := range rev.Files.Files() {
		if !isKustomization(file.Path) || rev.Excluded(file.Path) || isShelved(rev.Files, file.Path) {
			continue
		}
		listed := memo.FileFacts(rev.Cache, rev.Files, file, listingOf)
		f.isComponent[file.Path] = listed.IsComponent
		for _, resource := range listed.Resources {
			f.listedBy[resource] = append(f.listedBy[resource], file.Path)
		}
		for _, patch := range listed.Patches {
			f.isPatch[patch] = true
		}
	}
	return f
}

func (f *finder) isLoose(m *repograph.Manifest) bool {
	return f.listedBy[m.Origin.Path] == nil && !f.isPatch[m.Origin.Path]
}

func (f *finder) candidates() []*candidate {
	var found []*candidate
	files := map[string]*entry{}
	for _, m := range scan(f.rev).Owners {
		if name := m.Origin.Path; f.isLoose(m) {
			files[name] = cmp.Or(files[name], &entry{place: name})
			found = append(found, newCandidate(m, files[name], nil))
		}
	}
	overlays, charts, seen := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, name := range scan(f.rev).Mentions {
		if chart, isTemplate := chartOf(f.rev.Files, name); isTemplate {
			charts[chart] = true
		} else {
			f.climb(f.listedBy[name], overlays, seen)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(overlays)) {
		found = append(found, f.overlay(file)...)
	}
	for _, dir := range slices.Sorted(maps.Keys(charts)) {
		found = append(found, f.chart(dir)...)
	}
	return found
}

// climb finds the kustomization files above some others that no other one lists.
func (f *finder) climb(files []string, tops, seen map[string]bool) {
	for _, file := range files {
		if seen[file] {
			continue
		}
		seen[file] = true
		above := f.listedBy[path.Dir(file)]
		if len(above) == 0 && !f.isComponent[file] {
			tops[file] = true
		}
		f.climb(above, tops, seen)
	}
}

// apply renders the Application that stands for an entry, and gives the owners in its output.
func (f *finder) apply(standIn *candidate) ([]*candidate, memo.Build) {
	m := standIn.Manifest
	owner := &repograph.Owner{ID: Application.Named("", m.Namespace, m.Name), Object: &repograph.Object{Manifest: m}}
	build := (&renderer{rev: f.rev, owner: owner}).sources(appOf(m))
	var context []*repograph.Manifest
	var found []*candidate
	for _, m := range build.Manifests {
		if isContext(m) {
			context = append(context, inNamespace(m, homeNamespace))
		}
	}
	for _, m := range build.Manifests {
		if isWhole(m) {
			found, context = append(found, newCandidate(m, standIn.entry, context)), nil
		}
	}
	return found, build
}

func (f *finder) overlay(file string) []*candidate {
	dir := path.Dir(file)
	standIn := standFor(&entry{place: file}, dir, source{})
	found, build := f.apply(standIn)
	standIn.inputs = build.Inputs
	if build.Failure == nil && (len(found) > 0 || len(build.Gaps) == 0) {
		return found
	}
	// What can't be built still needs a root, or nothing would say so.
	for _, m := range scan(f.rev).Owners {
		if m.Kind == Application.Kind && !f.isLoose(m) && tree.Within(m.Origin.Path, dir) &&
			slices.ContainsFunc(gitUses(m), func(use gitUse) bool { return use.Dir == dir }) {
			return []*candidate{newCandidate(m, standIn.entry, nil)}
		}
	}
	return []*candidate{standIn}
}

var variantName = regexp.MustCompile(`^(values[-._/].+|.+[-._]values)\.ya?ml$`)

// chart gives the owners that a chart makes with its own values, and with each of its other values files.
func (f *finder) chart(dir string) []*candidate {
	files, file := f.rev.Files, path.Join(dir, chartFile)
	if path.Base(path.Dir(dir)) == "charts" && files.Exists(path.Join(dir, "../..", chartFile)) {
		return nil
	}
	var found []*candidate
	var variants []string
	for _, below := range files.Under(dir) {
		if relative := strings.TrimPrefix(below.Path, dir+"/"); variantName.MatchString(relative) && !strings.HasPrefix(relative, "templates/") &&
			!strings.HasPrefix(relative, "ci/") && !isShelved(files, below.Path) && !f.rev.Excluded(below.Path) {
			variants = append(variants, relative)
			found = append(found, f.release(&entry{place: below.Path, chart: file, hasVariants: true}, relative)...)
		}
	}
	return append(f.release(&entry{place: file, chart: file, hasVariants: len(variants) > 0}), found...)
}

func (f *finder) release(from *entry, valueFiles ...string) []*candidate {
	dir := path.Dir(from.chart)
	standIn := standFor(from, dir, source{Helm: helmOptions{ReleaseName: releaseName(dir), ValueFiles: valueFiles}})
	found, build := f.apply(standIn)
	if build.Failure != nil {
		standIn.Manifest = assume(standIn.Manifest, unknownValues)
		return []*candidate{standIn}
	}
	// A chart for general use makes Applications of made-up paths with its default values.
	if !slices.ContainsFunc(found, f.pointsHere) {
		return nil
	}
	return found
}

func (f *finder) pointsHere(c *candidate) bool {
	return slices.ContainsFunc(gitUses(c.Manifest), func(use gitUse) bool {
		return f.rev.IsOwnURL(use.URL) || use.Dir != "." && f.rev.Files.Exists(use.Dir)
	})
}
