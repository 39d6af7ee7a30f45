package argocd

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type gitGenerator struct {
	RepoURL  string `json:"repoURL"`
	Revision string `json:"revision"`
	gitPatterns
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

type gitPatterns struct {
	Directories []gitPattern `json:"directories"`
	Files       []gitPattern `json:"files"`
	// UsesNewGlobbing comes from the settings of the controller, whatever the generator says.
	UsesNewGlobbing bool
}

type gitPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

// fileError is a failure that already has its place.
type fileError struct{ repograph.Failure }

func (e *fileError) Error() string { return e.Message }

func (g *generation) git(spec gitGenerator, outer *row) ([]row, error) {
	patterns := slices.Concat(spec.Directories, spec.Files)
	if unknown.Has(spec.RepoURL+spec.Revision) || slices.ContainsFunc(patterns, func(p gitPattern) bool { return unknown.Has(p.Path) }) {
		addGap(&g.found, repograph.Gap{Kind: repograph.GapOutsideGit, Reason: "its git generator depends on values that are not in git", Key: "git"})
		return nil, nil
	}
	at, gap := g.checkout(source{RepoURL: spec.RepoURL, TargetRevision: spec.Revision}, ".")
	if gap != nil {
		g.learned.Pin = at.Pin
		addGap(&g.found, *gap)
		return nil, nil
	}
	spec.UsesNewGlobbing = len(spec.Files) > 0 && g.setting(newGlobbingSetting).value() == "true"
	// The files may hold secrets, so the result stays in memory.
	matches := g.rev.Cache.Step(g.rev.View(at.files), job[gitPatterns]{at, spec.gitPatterns}, func(view *tree.View) memo.Build {
		return spec.find(at.open(view))
	})
	matches = at.place(at.detach(matches), "spec.generators")
	g.found.Inputs, g.found.Gaps = append(g.found.Inputs, matches.Inputs...), append(g.found.Gaps, matches.Gaps...)
	if matches.Failure != nil {
		return nil, &fileError{*matches.Failure}
	}
	rows := make([]row, len(matches.Manifests))
	for i, match := range matches.Manifests {
		var err error
		if rows[i], err = g.withValues(row{Params: g.matchParams(match, spec.PathParamPrefix)}, spec.Values, outer); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// find returns the matches in the form that the cache holds: Name is the path, and JSON a file's content.
func (p gitPatterns) find(view *tree.View) memo.Build {
	var build memo.Build
	if len(p.Directories) > 0 {
		for _, dir := range selectPaths(p.Directories, func(pattern string) []string { return matchingDirs(view, ".", strings.Split(pattern, "/")) }) {
			build.Manifests = append(build.Manifests, &repograph.Manifest{Name: dir})
		}
		return build
	}
	for _, name := range selectPaths(p.Files, func(pattern string) []string { return p.matchingFiles(view, pattern) }) {
		data, _ := view.ReadFile(name) // the view remembers a file that can't be read
		items, err := parameterSets(data)
		if err != nil {
			return memo.Failed(*unparsable(view, name, err))
		}
		for _, item := range items {
			content, _ := json.Marshal(item) // it came from JSON
			build.Manifests = append(build.Manifests, &repograph.Manifest{Name: name, JSON: content})
		}
	}
	return build
}

// parameterSets reads a file that holds one mapping or a list of them.
func parameterSets(data []byte) ([]manifest.Fields, *manifest.SyntaxError) {
	one := manifest.Fields{}
	if yaml.Unmarshal(data, &one) == nil {
		return []manifest.Fields{one}, nil
	}
	var many []manifest.Fields
	if yaml.Unmarshal(data, &many) == nil {
		return many, nil
	}
	if _, err := manifest.Nodes(data); err != nil {
		return nil, err
	}
	return nil, &manifest.SyntaxError{Line: 1, Message: "it is neither a mapping nor a list of mappings"}
}

// selectPaths returns the sorted paths that a pattern includes and none excludes.
func selectPaths(patterns []gitPattern, match func(string) []string) []string {
	var included []string
	excluded := map[string]bool{}
	for _, pattern := range patterns {
		for _, name := range match(pattern.Path) {
			included, excluded[name] = append(included, name), excluded[name] || pattern.Exclude
		}
	}
	slices.Sort(included)
	return slices.DeleteFunc(slices.Compact(included), func(name string) bool { return excluded[name] })
}

// matchingDirs matches one segment at a time, so * stops at a slash. Hidden directories never match.
func matchingDirs(view *tree.View, dir string, segments []string) []string {
	if len(segments) == 0 {
		return []string{dir}
	}
	var dirs []string
	for _, name := range view.List(dir) {
		child := path.Join(dir, name)
		if matched, _ := path.Match(segments[0], name); matched && name[0] != '.' && view.IsDir(child) && !view.IsSymlink(child) {
			dirs = append(dirs, matchingDirs(view, child, segments[1:])...)
		}
	}
	return dirs
}

// matchingFiles matches a git pathspec, in which a directory stands for all below it, or a glob of the new kind.
func (p gitPatterns) matchingFiles(view *tree.View, pattern string) []string {
	pattern, _ = tree.Join(".", pattern)
	if view.IsFile(pattern) {
		return []string{pattern}
	}
	dir := controller.LiteralDir(pattern)
	var files []string
	for _, relative := range listFiles(view, dir, true) {
		name := path.Join(dir, relative)
		matches := dir == pattern || matchesPathspec(pattern, name)
		if p.UsesNewGlobbing {
			matches, _ = doublestar.Match(pattern, name) // a malformed glob matches nothing
		}
		if matches {
			files = append(files, name)
		}
	}
	return files
}

// asPlainGlob hides the slashes from path.Match, and respells a negated class for it.
var asPlainGlob = strings.NewReplacer("/", "\x00", "[!", "[^")

// matchesPathspec matches as git ls-files does: a wildcard also matches a slash, and braces mean nothing.
func matchesPathspec(pattern, name string) bool {
	matches, _ := path.Match(asPlainGlob.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")) // a malformed pattern matches nothing
	return matches
}

func (g *generation) matchParams(match *repograph.Manifest, prefix string) manifest.Fields {
	dir := match.Name
	var content manifest.Fields
	about := manifest.Fields{}
	if match.JSON != nil {
		_ = json.Unmarshal(match.JSON, &content) // find wrote it
		dir = path.Dir(match.Name)
		about["filename"], about["filenameNormalized"] = path.Base(match.Name), normalize(path.Base(match.Name))
	}
	about["basename"], about["basenameNormalized"] = path.Base(dir), normalize(path.Base(dir))
	keys := slices.DeleteFunc([]string{prefix, "path"}, func(key string) bool { return key == "" })
	segments := strings.Split(dir, "/")
	if g.goTemplate {
		about["path"], about["segments"] = dir, convert[[]any](segments)
		delete(content, keys[0])
		return overlaid(content, g.nested(about, keys...))
	}
	params := overlaid(fieldsOf(flatten(content)), g.nested(about, keys...))
	name := strings.Join(keys, ".")
	params[name] = dir
	for i, segment := range segments {
		params[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return params
}
