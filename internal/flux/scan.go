package flux

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// facts is what some files hold of Flux, as it is written. Each manifest has its Origin.Path.
type facts struct {
	Kustomizations, Sources []*repograph.Manifest
	Instances               []instance
	// Controllers are the Deployments of kustomize-controller, which tell the version of Flux.
	Controllers []*repograph.Manifest
}

func factsOf(name string, content *source.Content) (found facts) {
	for _, m := range content.Documents {
		if manifest.IsDump(m) {
			continue
		}
		written := func() *repograph.Manifest { return controller.AsInstalled(source.Written(m, name)) }
		switch kind := manifest.GroupKind(m); {
		case kind == kustomizationKind:
			found.Kustomizations = append(found.Kustomizations, written())
		case kind.Group == sourceGroup:
			found.Sources = append(found.Sources, written())
		case kind == deploymentKind && m.Name == kustomizeController:
			found.Controllers = append(found.Controllers, source.Written(m, name))
		case instanceIn(m).URL != "":
			found.Instances = append(found.Instances, instanceIn(written()))
		}
	}
	return found
}

// survey is what all the files of a revision hold of Flux.
type survey struct {
	rev         *controller.Revision
	instances   []instance
	controllers []*repograph.Manifest
	// kustomizations are sorted by their files.
	kustomizations []writtenKustomization
	// appliers has the Kustomizations that name each directory.
	appliers map[string][]writtenKustomization
	// sourcesIn has the sources of each file, and sourcesNamed those of each kind and name.
	sourcesIn, sourcesNamed map[string][]*repograph.Manifest
}

type writtenKustomization struct {
	*repograph.Manifest
	sourcePath
	// dir is the directory that its path names, or "" if this tree has none.
	dir string
}

func scan(rev *controller.Revision) *survey {
	type key struct{}
	return controller.Once(rev, key{}, func() *survey {
		s := &survey{
			rev: rev, appliers: map[string][]writtenKustomization{},
			sourcesIn: map[string][]*repograph.Manifest{}, sourcesNamed: map[string][]*repograph.Manifest{},
		}
		for file, found := range source.Survey(rev.Index(), factsOf) {
			s.instances, s.controllers = append(s.instances, found.Instances...), append(s.controllers, found.Controllers...)
			for _, m := range found.Sources {
				s.sourcesIn[file] = append(s.sourcesIn[file], m)
				s.sourcesNamed[m.Kind+" "+m.Name] = append(s.sourcesNamed[m.Kind+" "+m.Name], m)
			}
			for _, m := range found.Kustomizations {
				k := writtenKustomization{Manifest: m, sourcePath: *manifest.Spec[sourcePath](m)}
				k.dir = s.resolve(file, k.Path)
				s.kustomizations = append(s.kustomizations, k)
				if !rev.Skips(file) {
					s.appliers[k.dir] = append(s.appliers[k.dir], k)
				}
			}
		}
		return s
	})
}

// resolve finds the directory that a file's spec.path names, in the repository or in a folder above the file.
// It returns "" if there is none. The top of an artifact fits any tree, so it tells nothing.
func (s *survey) resolve(file, written string) string {
	dir, _ := tree.Join(".", path.Clean("/"+written))
	for _, top := range tree.DirsAbove(file) {
		if full := path.Join(top, dir); dir != "." && s.rev.Files.Exists(full) {
			return full
		}
	}
	return ""
}

// between returns the Kustomizations whose files sort from one path up to, but not including, another.
func (s *survey) between(first, end string) []writtenKustomization {
	position := func(name string) int {
		i, _ := slices.BinarySearchFunc(s.kustomizations, name, func(k writtenKustomization, name string) int {
			return strings.Compare(k.Origin.Path, name)
		})
		return i
	}
	return s.kustomizations[position(first):position(end)]
}

func (s *survey) under(dir string) []writtenKustomization { return s.between(dir+"/", dir+"0") } // '0' follows '/'

func (s *survey) listedIn(files []string) []writtenKustomization {
	var listed []writtenKustomization
	for _, file := range files {
		listed = append(listed, s.between(file, file+"\x00")...)
	}
	return listed
}

// listedBy returns the Kustomizations that a directory's build lists, without building it.
func (s *survey) listedBy(dir string) []writtenKustomization {
	type reach struct{ Dir string }
	return controller.Once(s.rev, reach{dir}, func() []writtenKustomization {
		return s.listedIn(s.rev.Cache.Build(s.rev.View(s.rev.Files), reach{dir}, func(view *tree.View) memo.Build {
			return memo.Build{Listed: slices.Sorted(slices.Values(kustomize.Reach(view, dir)))}
		}).Listed)
	})
}

func (s *survey) kustomizationFile(dir string) string {
	file, _ := kustomize.File(s.rev.View(s.rev.Files), dir)
	return file
}

// sourceOf returns the spec of the written source that a Kustomization names, from its own file if that has one.
func (s *survey) sourceOf(k writtenKustomization) sourceSpec {
	for _, m := range s.sourcesIn[k.Origin.Path] {
		if m.Name == k.SourceRef.Name {
			return sourceSpecOf(m)
		}
	}
	for _, m := range s.sourcesNamed[k.SourceRef.Kind+" "+k.SourceRef.Name] {
		if spec := sourceSpecOf(m); spec.URL != "" {
			return spec
		}
	}
	for _, i := range s.instances {
		if i.name() == k.SourceRef.Name {
			return i.source()
		}
	}
	return sourceSpec{}
}

// SourceUses returns each place where the files name a source.
func (*Flux) SourceUses(rev *controller.Revision) []controller.SourceUse {
	s, uses := scan(rev), importedUses(rev)
	for _, i := range s.instances {
		use := newSourceUse(i.kind(), i.name(), i.source(), i.Path, i.Origin.Path)
		use.IsBootstrap = true
		uses = append(uses, use)
	}
	for _, k := range s.kustomizations {
		if k.SourceRef.Name == "" {
			continue // a patch
		}
		use := newSourceUse(k.SourceRef.Kind, k.SourceRef.Name, s.sourceOf(k), k.Path, k.Origin.Path)
		// The source that bootstrap makes is not always in git.
		use.IsBootstrap = path.Base(use.File) == syncFile || s.isEntryPoint(k) || use.URL == "" && k.SourceRef.Name == systemName
		uses = append(uses, use)
	}
	for _, file := range sortedKeys(s.sourcesIn) {
		for _, m := range s.sourcesIn[file] {
			if spec := sourceSpecOf(m); m.Kind == gitRepository && spec.URL != "" {
				uses = append(uses, newSourceUse(m.Kind, m.Name, spec, ".", file))
			}
		}
	}
	return uses
}
