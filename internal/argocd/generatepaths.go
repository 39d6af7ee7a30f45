package argocd

import (
	"maps"
	"path"
	"slices"
	"strings"

	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// generatePaths is the annotation that limits the commits for which an Application is rendered anew.
const generatePaths = annotationPrefix + "manifest-generate-paths"

// unwatched returns the files that an Application's render reads and its generatePaths leaves out.
// It returns none for an owner without that annotation.
func unwatched(app *repograph.Owner) []string {
	if app.ID.GroupKind() != Application || app.Failure != nil {
		return nil
	}
	watched := resolveEntries(app, entriesOf(app.Object.Manifest.Annotations[generatePaths]))
	if len(watched) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(app.Inputs), func(file string) bool {
		return sourcefile.IsProse(file) || path.Base(file) == ".helmignore" || watches(watched, file)
	})
}

func entriesOf(value string) []string {
	var entries []string
	for entry := range strings.SplitSeq(value, ";") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// resolveEntries returns repository paths: an entry without a leading slash is joined to each source's path.
func resolveEntries(app *repograph.Owner, entries []string) []string {
	var resolved []string
	for _, entry := range entries {
		for _, dir := range sourceDirs(app) {
			if path.IsAbs(entry) {
				dir = "."
			}
			joined, _ := tree.Join(dir, entry)
			resolved = append(resolved, joined)
		}
	}
	return resolved
}

func sourceDirs(app *repograph.Owner) []string {
	var dirs []string
	for _, s := range appOf(app.Object.Manifest).sources() {
		if dir, _ := tree.Join(".", s.Path); !s.onlyLendsFiles() {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func watches(entries []string, file string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		matched, _ := path.Match(entry, file) // a malformed glob matches nothing
		return matched || tree.Within(file, entry)
	})
}

// writtenPaths returns the generatePaths of an Application as its author wrote it, and where: in its own
// manifest, or in the template of its ApplicationSet.
func writtenPaths(app *repograph.Owner) (string, repograph.Ref) {
	value := app.Object.Manifest.Annotations[generatePaths]
	set := app.Parent()
	if !isSet(set) {
		return value, app.Ref(annotationField(generatePaths))
	}
	if written, has := manifest.Spec[templated](set.Object.Manifest).Template.Metadata.Annotations[generatePaths]; has {
		return written, set.Ref(templateField + "." + annotationField(generatePaths))
	}
	return value, set.Ref("spec").Narrow(generatePaths)
}

// completePaths returns a value for generatePaths that covers all that some Applications read. They
// share one written value, whose entries it keeps.
func completePaths(apps []*repograph.Owner) string {
	written, _ := writtenPaths(apps[0])
	entries := entriesOf(written)
	needed := map[string]bool{}
	for _, app := range apps {
		missed := unwatched(app)
		if actual := entriesOf(app.Object.Manifest.Annotations[generatePaths]); len(actual) == len(entries) {
			for i, entry := range actual {
				if lacksSlash(app, entry, missed) && !path.IsAbs(entries[i]) {
					entries[i] = "/" + entries[i]
				}
				if path.IsAbs(entries[i]) {
					missed = slices.DeleteFunc(missed, func(file string) bool { return watches(resolveEntries(app, []string{"/" + entry}), file) })
				}
			}
		}
		for _, file := range missed {
			needed[entryFor(app, file)] = true
		}
	}
	return strings.Join(append(entries, condense(needed)...), ";")
}

// lacksSlash reports whether an entry covers nothing as it is, and was meant from the top of the repository.
func lacksSlash(app *repograph.Owner, entry string, missed []string) bool {
	covers := func(entry string, files []string) bool {
		resolved := resolveEntries(app, []string{entry})
		return slices.ContainsFunc(files, func(file string) bool { return watches(resolved, file) })
	}
	return !strings.HasPrefix(entry, ".") && !covers(entry, app.Inputs) && covers("/"+entry, missed)
}

// entryFor returns the entry that covers a file: its source, the base or chart that it is part of, or itself.
func entryFor(app *repograph.Owner, file string) string {
	if slices.ContainsFunc(sourceDirs(app), func(dir string) bool { return tree.Within(file, dir) }) {
		return "."
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		for _, name := range []string{"kustomization.yaml", "kustomization.yml", chartFile} {
			if _, read := slices.BinarySearch(app.Inputs, path.Join(dir, name)); read {
				return "/" + dir
			}
		}
	}
	return "/" + file
}

// condense leaves out the entries that others cover, and names a directory for many entries in it.
func condense(needed map[string]bool) []string {
	const many = 4
	siblings := map[string]int{}
	for entry := range needed {
		siblings[path.Dir(entry)]++
	}
	for dir, count := range siblings {
		if count >= many && dir != "/" {
			needed[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(needed)), func(entry string) bool {
		for dir := path.Dir(entry); path.IsAbs(entry) && dir != "/"; dir = path.Dir(dir) {
			if needed[dir] {
				return true
			}
		}
		return false
	})
}
