// Package alone judges the changed files that no known owner reads. It builds the top kustomization or chart that
// includes each, or else parses it, at both revisions. The result is a change of its own, in which a stand-in
// takes the place of each unknown owner. It has no fates, since nothing proves that a cluster has these objects.
package alone

import (
	"context"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Input is a change whose owners have been rendered.
type Input struct {
	walk.Settings
	Change     *repograph.Change
	Base, Head *controller.Revision
	// Files are the paths to judge, sorted. Head may lack some of them.
	Files []string
	// IsOwned reports whether an owner reads a file at head.
	IsOwned func(file string) bool
	// IsNamed reports whether an owner that can't be rendered names a file, which is then parsed whatever it holds.
	IsNamed func(file string) bool
}

// Result is what became of the files. One that shapes no build is in neither list.
type Result struct {
	// Change is nil if there was nothing to build.
	Change    *repograph.Change
	Judged    []string
	Unchecked []repograph.Unchecked
}

// judge is the state of one call of Judge.
type judge struct {
	Input
	// builds has those of head, and around the ones that were chosen for each file.
	builds map[repograph.ID]build
	around map[string][]build
	// built is the last walk of the builds, and readers has its head owners by the files that they read in either revision.
	built   *repograph.Change
	readers map[string][]*repograph.Owner
	// These have the files that the change deletes, to tell which ones it moves.
	deletedByContent, deletedByName map[string][]string
}

// Judge builds some files by themselves.
func Judge(ctx context.Context, in Input) Result {
	j := &judge{Input: in, builds: map[repograph.ID]build{}, around: map[string][]build{}}
	j.indexDeleted()
	for _, file := range j.Files {
		j.around[file] = j.buildsAround(file)
		j.add(j.around[file]...)
	}
	j.walk(ctx)

	// Only now is it known which files those builds read. The rest are parsed.
	count := len(j.builds)
	for _, file := range j.Files {
		j.add(j.parsersOf(file)...)
	}
	if len(j.builds) > count {
		j.walk(ctx)
	}
	return j.result()
}

func (j *judge) add(builds ...build) {
	for _, b := range builds {
		j.builds[b.id()] = b
	}
}

// parsersOf returns the builds that read one file alone, where no other build shows its faults.
func (j *judge) parsersOf(file string) []build {
	role := j.role(file)
	content := j.Head.Index().Content(file)
	isYAML := manifest.HasExtension(file) && j.Head.Files.Exists(file)
	switch {
	case content.Unreadable != nil || role == source.Template || role == source.Kustomization:
		return nil
	case slices.ContainsFunc(j.around[file], func(b build) bool { return j.failsOn(b, file) }):
		return nil
	case role == source.Manifest && !slices.ContainsFunc(j.readers[file], works):
		return j.plainBuilds(file)
	case !isYAML || role == source.Manifest:
		return nil
	case role == source.Values || role == source.Patch || j.IsNamed(file):
		return []build{{Tool: syntaxTool, File: file}} // a generator copies a broken file without a word
	}
	return nil
}

// role returns what a file is for. Base tells for one that the change deletes, or breaks so that it holds no object.
func (j *judge) role(file string) source.Role {
	role := roleOf(j.Head, file)
	if role == source.Tool {
		return roleOf(j.Base, file)
	}
	return role
}

func (j *judge) failsOn(b build, file string) bool {
	failure := j.built.Head.Owner(b.id()).Failure
	return failure != nil && failure.Path == file
}

// works reports whether an owner's render gives its objects, or some of them.
func works(owner *repograph.Owner) bool { return owner.Complete() || len(owner.Objects) > 0 }

// walk renders every build in both revisions.
func (j *judge) walk(ctx context.Context) {
	settings := j.Settings
	settings.Controllers = withStandIns(j.Controllers)
	before, after := j.layouts()
	base := walk.Run(ctx, settings, j.Base, repograph.Base, before)
	head := walk.Run(ctx, settings, j.Head, repograph.Head, after)
	head.BuildOn(ctx, base)
	j.built = &repograph.Change{Base: base.Graph(), Head: head.Graph(), Files: j.Change.Files}
	j.followFailures()
	j.doubtFailures()

	j.readers = map[string][]*repograph.Owner{}
	for _, owner := range j.built.Head.Owners {
		inputs := owner.Inputs
		if old := j.built.Base.Owner(owner.ID); old != nil {
			gone := slices.DeleteFunc(slices.Clone(old.Inputs), j.Head.Files.Exists)
			inputs = slices.Concat(inputs, gone)
		}
		for _, file := range inputs {
			j.readers[file] = append(j.readers[file], owner)
		}
	}
}

func (j *judge) layouts() (base, head walk.Layout) {
	clusters := map[string]bool{}
	for _, id := range slices.SortedFunc(maps.Keys(j.builds), repograph.ID.Compare) {
		b := j.builds[id]
		head.Roots = append(head.Roots, b.root(id))
		if old, exists := j.atBase(b); exists {
			base.Roots = append(base.Roots, old.root(id))
		}
		if clusters[id.Cluster] {
			continue
		}
		clusters[id.Cluster] = true
		rest := build{Tool: restTool, File: b.File}.root(repograph.Build.Named(id.Cluster, "", "(the rest of the cluster)"))
		base.Roots, head.Roots = append(base.Roots, rest), append(head.Roots, rest)
		for _, gone := range j.deletedBeside(b) {
			base.Roots = append(base.Roots, gone.root(gone.id()))
		}
	}
	return base, head
}

// deletedBeside returns the builds of the plain files that the change deletes from the directory of another.
func (j *judge) deletedBeside(b build) []build {
	if b.Dir == "" {
		return nil
	}
	kept := map[string]bool{}
	for _, file := range j.looseManifests(j.Head, b.Dir) {
		kept[j.formerPath(file)] = true
	}
	var builds []build
	for _, file := range j.looseManifests(j.Base, b.Dir) {
		if !j.Head.Files.Exists(file) && !kept[file] {
			builds = append(builds, build{Tool: plainTool, File: file, Dir: b.Dir})
		}
	}
	return builds
}
