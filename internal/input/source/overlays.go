package source

import (
	"maps"
	"path"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Overlays tells which kustomization files list which files and directories.
type Overlays struct {
	listedBy    map[string][]string
	isComponent map[string]bool
	// namedBy has the kustomization files that name a path in any field, and resources the entries of each.
	namedBy, resources map[string][]string
	// uses has the patches, values and generators' files.
	uses         map[string]use
	secretInputs map[string]secretInput
	// extendsBase has the kustomization files that include a directory from above their own parent, as an environment does.
	extendsBase map[string]bool
}

// use is the role that a kustomization file gives to a file that it names.
type use struct {
	role Role
	by   string
}

// Overlays reads every kustomization file of the revision, once.
func (x *Index) Overlays() *Overlays { return x.overlays() }

func (x *Index) readOverlays() *Overlays {
	o := &Overlays{
		listedBy: map[string][]string{}, isComponent: map[string]bool{}, uses: map[string]use{}, extendsBase: map[string]bool{},
		secretInputs: map[string]secretInput{},
		namedBy:      map[string][]string{}, resources: map[string][]string{},
	}
	for _, file := range x.files.Files() {
		if !IsKustomization(file.Path) || x.isExcluded(file.Path) {
			continue
		}
		listed := FactsOf(x, file.Path, listingOf)
		o.isComponent[file.Path], o.resources[file.Path] = listed.IsComponent, listed.Resources
		for _, name := range slices.Concat(listed.Resources, listed.Patches, listed.Values, listed.Settings) {
			o.namedBy[name] = append(o.namedBy[name], file.Path)
		}
		for _, resource := range listed.Resources {
			o.extendsBase[file.Path] = o.extendsBase[file.Path] || !tree.Within(resource, parentOf(file.Path))
			// A test or an example that includes a live directory does not apply it.
			if !x.isPutAside(file.Path) || x.isPutAside(resource+"/") {
				o.listedBy[resource] = append(o.listedBy[resource], file.Path)
			}
		}
		maps.Copy(o.secretInputs, listed.SecretInputs)
		for _, values := range listed.Values {
			o.uses[values] = use{Values, file.Path}
		}
		for _, patch := range listed.Patches {
			o.uses[patch] = use{Patch, file.Path}
		}
	}
	return o
}

// Lists reports whether a kustomization file names a file or directory, as a resource or a patch.
func (o *Overlays) Lists(name string) bool {
	return o.listedBy[name] != nil || o.uses[name].role == Patch
}

// ListersOf returns the kustomization files that list a file or directory as a resource.
func (o *Overlays) ListersOf(name string) []string { return o.listedBy[name] }

// Names reports whether a kustomization file names a path in any field, such as a generator's.
func (o *Overlays) Names(name string) bool { return o.namedBy[name] != nil }

// IsComponent reports whether a kustomization file is of the kind Component.
func (o *Overlays) IsComponent(file string) bool { return o.isComponent[file] }

// Resources returns the paths that a kustomization file lists as resources and components.
func (o *Overlays) Resources(file string) []string { return o.resources[file] }

// KustomizationAbove returns the kustomization file beside a file or closest above it, or "".
func (x *Index) KustomizationAbove(file string) string {
	return x.nearest(file, konfig.RecognizedKustomizationFileNames()...)
}

// Including returns the sorted kustomization files whose builds read a file, and that no other one includes.
// That may be the file itself, or a component. The file need not exist.
func (o *Overlays) Including(file string) []string {
	reached := map[string]bool{}
	var climb func(file string)
	climb = func(file string) {
		if reached[file] {
			return
		}
		reached[file] = true
		for _, lister := range o.includers(file) {
			climb(lister)
		}
	}
	climb(file)
	maps.DeleteFunc(reached, func(name string, _ bool) bool {
		_, isKustomization := o.isComponent[name]
		return !isKustomization
	})
	all := slices.Sorted(maps.Keys(reached))
	tops := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return o.includers(name) != nil })
	if len(tops) == 0 {
		return all // they include each other, which their builds report
	}
	return tops
}

func (o *Overlays) includers(file string) []string {
	if IsKustomization(file) {
		return o.namedBy[path.Dir(file)]
	}
	return o.namedBy[file]
}

// Above returns the sorted kustomization files that include some files, at any depth, and that no other one includes,
// or only a sibling environment.
func (o *Overlays) Above(files []string) []string {
	tops, seen := map[string]bool{}, map[string]bool{}
	var climb func(listers []string)
	climb = func(listers []string) {
		for _, file := range listers {
			if seen[file] {
				continue
			}
			seen[file] = true
			above := o.listedBy[path.Dir(file)]
			if !o.isComponent[file] && (len(above) == 0 || o.isEnvironment(file, above)) {
				tops[file] = true
			}
			climb(above)
		}
	}
	for _, file := range files {
		climb(o.listedBy[file])
	}
	return slices.Sorted(maps.Keys(tops))
}

var sharedLayerName = regexp.MustCompile(`base|common|shared|default|global|^_`)

// isEnvironment reports whether an overlay is applied itself although others include it: they are its siblings, and
// it extends a base as they do.
func (o *Overlays) isEnvironment(file string, listers []string) bool {
	isSibling := func(lister string) bool { return parentOf(lister) == parentOf(file) }
	return o.extendsBase[file] && len(listers) == 1 && isSibling(listers[0]) && !sharedLayerName.MatchString(path.Base(path.Dir(file)))
}

// parentOf returns the directory above the one that holds a file.
func parentOf(file string) string { return path.Dir(path.Dir(file)) }
