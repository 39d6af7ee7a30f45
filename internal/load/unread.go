package load

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// auditUnread records the changed manifests that no owner reads, one entry for each reason.
func (a *auditor) auditUnread() {
	type cause struct {
		owner          *repograph.Owner
		reason, remedy string
		likelyUnused   bool
	}
	position := map[cause]int{}
	for _, file := range a.change.Files {
		if a.read[file.Path] || a.named[file.Path] || a.head.Excluded(file.Path) || a.isMovedAside(file) {
			continue
		}
		u, isManifest := a.explainUnread(file)
		if !isManifest {
			continue
		}
		key := cause{u.Owner, u.Reason, u.Remedy, u.LikelyUnused}
		if _, known := position[key]; !known {
			position[key] = len(a.coverage.Unchecked)
			a.add(u)
		}
		entry := &a.coverage.Unchecked[position[key]]
		entry.Paths = append(entry.Paths, file.Path)
	}
}

// Unreached returns the manifests of a revision that no owner reads, apart from archives and examples.
func (l *Loader) Unreached(g *repograph.Graph, files *tree.Tree) []string {
	read, rev := filesRead(g), l.revision(files)
	var unreached []string
	for _, file := range files.Files() {
		isHidden := func(owner *repograph.Owner) bool { return !owner.Complete() && namesDirectoryOf(owner, file.Path) }
		if read[file.Path] || l.Repo.Excluded(file.Path) || discover.Skips(file.Path) {
			continue
		}
		if holds, _ := holdsManifests(rev, file.Path); holds && !slices.ContainsFunc(g.Owners, isHidden) {
			unreached = append(unreached, file.Path)
		}
	}
	return unreached
}

// isMovedAside reports whether a file only arrives in an archive, from a place that this change deletes.
func (a *auditor) isMovedAside(file repograph.FileChange) bool {
	return file.Added && discover.Skips(file.Path) && slices.ContainsFunc(a.change.Files, func(old repograph.FileChange) bool {
		return old.Deleted && path.Base(old.Path) == path.Base(file.Path) && a.read[old.Path]
	})
}

const declareRoot = "if something outside git applies it, name it under `roots:` in .gitopsvet.yaml; if nothing does, list it under `exclude:`"

func (a *auditor) explainUnread(file repograph.FileChange) (u repograph.Unchecked, isManifest bool) {
	rev := a.head
	if file.Deleted {
		rev = a.base
	}
	view := rev.View(rev.Files)
	skipped, isSkippedRoot := a.skippedRoot(file.Path)
	chart := chartAbove(view, file.Path)
	holdsObjects, err := holdsManifests(rev, file.Path)
	if !holdsObjects && !file.Added && !file.Deleted {
		holdsObjects, _ = holdsManifests(a.base, file.Path) // the edit may be what breaks it
	}
	holdsObjects = holdsObjects || a.mayBreakHiddenOwner(view, file.Path)
	switch {
	case err != nil:
		return repograph.Unchecked{Reason: err.Error(), Remedy: gapRemedies[repograph.GapUnreadable]}, true
	case !holdsObjects && !isSkippedRoot && (chart == "" || a.read[chart] || !shapesChart(file.Path, chart)):
		return u, false
	case isSkippedRoot:
		remedy := "if something does apply it, add `" + skipped.Config + "` to .gitopsvet.yaml"
		return repograph.Unchecked{Reason: "it is taken for unused, as " + skipped.Evidence, Remedy: remedy, LikelyUnused: skipped.Answer == repograph.Yes || file.Deleted}, true
	}
	u = repograph.Unchecked{Reason: "no owner that could be found reads it", Remedy: declareRoot, LikelyUnused: true}
	if dir := discover.SkippedDirectory(file.Path); dir != "" && dir != path.Join(path.Dir(chart), "templates") {
		u.Reason = "it is taken for unused, as it lies under " + dir
	} else if list := a.commentedOutIn(view, file.Path); list != "" {
		u.Reason, u.Remedy = "it is commented out in "+list, "it is checked when it is listed again"
	} else if owner := a.pinnedOwnerOf(file.Path); owner != nil {
		u.Reason, u.Remedy = fmt.Sprintf("%s reads it only at %s", owner.ID.Title(), owner.Pin), "it is checked when that source moves on"
	} else if owner := a.hidingOwner(); owner != nil {
		u = repograph.Unchecked{Owner: owner, Reason: "no owner that could be rendered reads the file, and " + whyHidden(owner), Remedy: "fix that first; otherwise, " + declareRoot}
	} else if chart != "" {
		u.Reason = "no owner that could be found renders the chart " + path.Dir(chart)
	} else {
		u.LikelyUnused = file.Deleted || a.isOnlyMoved(file) || isForInstaller(file.Path) || !file.Added && (a.liesInRenderedSource(file.Path) || a.isParked(file.Path) || isForBootstrap(file.Path))
	}
	if owner, gap := a.rootAwaitingConfig(); owner != nil && u.Remedy == declareRoot {
		u.Reason += fmt.Sprintf(", but %s may: %s", owner.ID.Title(), gap.Reason)
		u.Remedy = "fill in `" + gap.Config + "` in .gitopsvet.yaml; otherwise, " + declareRoot
	}
	return u, true
}

// mayBreakHiddenOwner reports whether a file that is no manifest can still break an owner that can't be seen: it
// is named as values are, or is broken JSON, which fails any directory source that holds it.
func (a *auditor) mayBreakHiddenOwner(view *tree.View, file string) bool {
	hidesChildren := func(owner *repograph.Owner) bool {
		return slices.ContainsFunc(owner.Gaps, func(gap repograph.Gap) bool {
			return gap.Kind == repograph.GapUnreadable || gap.Kind == repograph.GapLimit
		}) && (owner.Parent() == nil || path.Ext(file) == ".json")
	}
	if !manifest.HasExtension(file) || file[0] == '.' || a.hidingOwner() == nil && !slices.ContainsFunc(a.change.Head.Owners, hidesChildren) {
		return false
	}
	if path.Ext(file) != ".json" {
		return strings.Contains(file, "values") && !isForInstaller(file)
	}
	text, _ := view.ReadText(file) // the caller has read it
	return !json.Valid(text)
}

// isOnlyMoved reports whether a new file has the content of one that the change deletes, and that nothing read either.
func (a *auditor) isOnlyMoved(file repograph.FileChange) bool {
	moved, _ := a.head.Files.File(file.Path)
	return slices.ContainsFunc(a.change.Files, func(old repograph.FileChange) bool {
		before, _ := a.base.Files.File(old.Path)
		return old.Deleted && before.ID == moved.ID && !a.read[old.Path]
	})
}

// isParked reports whether a file that base did not apply either lies in a directory whose siblings are applied,
// as an app that is switched off does, or among the files of Terraform.
func (a *auditor) isParked(file string) bool {
	dirs := tree.DirsAbove(file)
	if len(dirs) > 2 && slices.ContainsFunc(a.head.Files.Under(dirs[len(dirs)-2]), func(other tree.File) bool { return a.read[other.Path] }) {
		return true
	}
	top, _, _ := strings.Cut(file, "/")
	return slices.ContainsFunc(a.head.Files.List(top), func(name string) bool { return path.Ext(name) == ".tf" })
}

// isForInstaller reports whether a file belongs to a tool that sets a cluster up, or lies in a directory for scratch or local work.
func isForInstaller(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return slices.Contains([]string{"terraform", "tofu", "talos", "ansible", "tmp", "local", "minikube", "kind", "k3d"}, top) ||
		strings.HasPrefix(top, "local-") || path.Base(file) == "gotk-components.yaml"
}

// isForBootstrap reports whether a file lies among those that are applied once, before any controller runs.
func isForBootstrap(file string) bool {
	return slices.Contains(strings.Split(path.Dir(file), "/"), "bootstrap")
}

// liesInRenderedSource reports whether an owner renders a directory above a file in full, and so leaves the file out.
func (a *auditor) liesInRenderedSource(file string) bool {
	return slices.ContainsFunc(a.change.Head.Owners, func(owner *repograph.Owner) bool { return owner.Complete() && namesDirectoryOf(owner, file) })
}

func (a *auditor) skippedRoot(file string) (repograph.Assumption, bool) {
	for _, assumption := range slices.Concat(a.change.Head.Assumptions, a.change.Base.Assumptions) {
		if assumption.Kind == repograph.AssumedSkipped && assumption.Subject == file {
			return assumption, true
		}
	}
	return repograph.Assumption{}, false
}

// toolGroup matches the API groups of files that configure a tool, and that no cluster gets.
var toolGroup = regexp.MustCompile(`(^|\.)(config\.k8s\.io|kind\.x-k8s\.io|kubeadm\.k8s\.io|k3d\.io|eksctl\.io|k0sproject\.io|` +
	`backstage\.io|kuttl\.dev|chainsaw\.kyverno\.io|cli\.kyverno\.io|audit\.k8s\.io|kpt\.dev|tanka\.dev)$|^skaffold$`)

// holdsManifests reports whether a file is a kustomization or holds objects for a cluster. The error is for one that can't be read.
func holdsManifests(rev *controller.Revision, name string) (bool, error) {
	isHidden := slices.ContainsFunc(strings.Split(name, "/"), func(name string) bool { return name[0] == '.' })
	if !manifest.HasExtension(name) || isHidden {
		return false, nil
	}
	file := rev.Index().File(name)
	if file.Unreadable != nil || file.Role == source.Kustomization {
		return file.Unreadable == nil, file.Unreadable
	}
	isForCluster := func(t source.Type) bool {
		return (t.APIVersion == "v1" || strings.Contains(t.APIVersion, "/")) && !toolGroup.MatchString(manifest.Group(t.APIVersion))
	}
	isNamed := file.Err != nil || slices.ContainsFunc(file.Documents, func(m *repograph.Manifest) bool { return m.Name != "" })
	return file.Role != source.Template && isNamed && slices.ContainsFunc(file.Types, isForCluster), nil
}

// chartAbove returns the Chart.yaml of the chart that holds a file, or "".
func chartAbove(view *tree.View, file string) string {
	for _, dir := range tree.DirsAbove(file) {
		if chart := path.Join(dir, "Chart.yaml"); view.IsFile(chart) {
			return chart
		}
	}
	return ""
}

func shapesChart(file, chart string) bool {
	return file == chart || path.Base(file) == "values.yaml" || tree.Within(file, path.Join(path.Dir(chart), "templates"))
}

// commentedOutIn returns the kustomization file above a file that has it, or its directory, in a comment.
func (a *auditor) commentedOutIn(view *tree.View, file string) string {
	for _, dir := range slices.Backward(tree.DirsAbove(file)) {
		list, found := kustomize.File(view, dir)
		if !found {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(file, dir+"/"), "/")
		text, _ := view.ReadFile(list) // one that can't be read has no comment
		for line := range strings.Lines(string(text)) {
			if _, comment, _ := strings.Cut(line, "#"); strings.HasPrefix(strings.TrimLeft(comment, "# "), "-") && strings.Contains(comment, name) {
				return list
			}
		}
	}
	return ""
}

func (a *auditor) pinnedOwnerOf(file string) *repograph.Owner {
	for _, owner := range a.change.Head.Owners {
		if owner.Pin != "" && namesDirectoryOf(owner, file) {
			return owner
		}
	}
	return nil
}

// hidingOwner returns a root that renders nothing, and so may hide the owner of any file.
func (a *auditor) hidingOwner() *repograph.Owner {
	for _, owner := range slices.Concat(a.change.Head.Owners, a.change.Base.Owners) {
		if owner.Parent() == nil && len(owner.Objects) == 0 && owner.Failure != nil && !a.isLeftOver(owner) {
			return owner
		}
	}
	return nil
}

// isLeftOver reports whether a root's directory is in neither revision, while other roots work.
func (a *auditor) isLeftOver(root *repograph.Owner) bool {
	exists := func(dir string) bool { return a.base.Files.Exists(dir) || a.head.Files.Exists(dir) }
	works := func(other *repograph.Owner) bool {
		return other.Parent() == nil && len(other.Objects) > 0
	}
	return len(root.Paths) > 0 && !slices.ContainsFunc(root.Paths, exists) && slices.ContainsFunc(a.change.Head.Owners, works)
}

// rootAwaitingConfig returns a root that renders nothing until the config tells what only the cluster knows.
func (a *auditor) rootAwaitingConfig() (*repograph.Owner, repograph.Gap) {
	for _, owner := range a.change.Head.Owners {
		i := slices.IndexFunc(owner.Gaps, func(gap repograph.Gap) bool { return gap.Config != "" })
		if owner.Parent() == nil && len(owner.Objects) == 0 && i >= 0 {
			return owner, owner.Gaps[i]
		}
	}
	return nil, repograph.Gap{}
}

func whyHidden(owner *repograph.Owner) string {
	return "this root does not build (" + owner.Failure.Message + ")"
}
