package argocd

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/gobwas/glob"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/jsonnet"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const skipFileMarker = "+argocd:skip-file-rendering"

// directory is a source of plain manifests.
type directory struct {
	Dir     string
	Options directoryOptions
}

func (r *renderer) directory(at checkout, d directory) memo.Build {
	return memoised(r, at, d, func(view *tree.View) memo.Build { return d.render(at.open(view)) })
}

func (d directory) render(view *tree.View) memo.Build {
	var build memo.Build
	for _, relative := range listFiles(view, d.Dir, d.Options.Recurse) {
		name := path.Join(d.Dir, relative)
		if !d.Options.takes(relative) {
			continue
		}
		data, err := view.ReadText(name)
		switch {
		case errors.Is(err, tree.ErrUnreadable):
			build.Gaps = append(build.Gaps, memo.Unreadable(view, name, err))
		case err != nil || bytes.Contains(data, []byte(skipFileMarker)):
		case path.Ext(name) == ".jsonnet":
			add(&build, jsonnet.Render(view, d.Dir, name, d.Options.Jsonnet))
		default:
			add(&build, readManifests(view, name, data))
		}
	}
	return build
}

// expanded fills in the build variables of the arguments for jsonnet.
func (o directoryOptions) expanded(expand func(string) string) directoryOptions {
	for _, list := range []*[]jsonnet.Variable{&o.Jsonnet.ExtVars, &o.Jsonnet.TLAs} {
		*list = slices.Clone(*list)
		for i, variable := range *list {
			(*list)[i].Value = expand(variable.Value)
		}
	}
	return o
}

func (o directoryOptions) takes(relative string) bool {
	return (o.DisableExtensionFilter || manifest.HasExtension(relative) || path.Ext(relative) == ".jsonnet") &&
		(o.Exclude == "" || !globMatches(o.Exclude, relative)) && (o.Include == "" || globMatches(o.Include, relative))
}

// listFiles returns the paths below a directory, relative to it, in the order of a lexical walk.
func listFiles(view *tree.View, dir string, recurse bool) []string {
	var files []string
	for _, name := range view.List(dir) {
		child := path.Join(dir, name)
		switch {
		case !recurse:
			files = append(files, name)
		case !view.IsDir(child):
			files = append(files, name)
		case !view.IsSymlink(child):
			for _, below := range listFiles(view, child, true) {
				files = append(files, name+"/"+below)
			}
		}
	}
	return files
}

// readManifests reads one file. Argo CD passes over a YAML file that doesn't look like a manifest,
// and fails on any other file that can't be decoded.
func readManifests(view *tree.View, name string, data []byte) memo.Build {
	manifests, err := parseObjects(name, data)
	has := func(key string) bool { return bytes.Contains(data, []byte(key)) }
	switch {
	case err == nil:
	case err.Message == manifest.ErrTooLarge.Error():
		return memo.Unknown(repograph.GapLimit, "%s: %s", name, err.Message)
	case len(manifests) > 0 || has("apiVersion:") && has("kind:") && has("metadata:"):
		return memo.Failed(*unparsable(view, name, err))
	case path.Ext(name) == ".json":
		failure := unparsable(view, name, err)
		failure.Help = "Argo CD takes every JSON file here for a manifest; if this is none, move it or name it in directory.exclude"
		return memo.Failed(*failure)
	case has("apiVersion:") && has("metadata:"):
		return memo.Build{PassedOver: []string{view.Source(name)}}
	}
	var build memo.Build
	for _, m := range manifests {
		m.Origin.Path = view.Source(name)
		if manifest.Group(m.APIVersion) == "kustomize.config.k8s.io" {
			return memo.Failed(repograph.Failure{
				Message: name + " is read as a plain manifest, which no cluster accepts", Path: m.Origin.Path, Line: 1,
				Help: "remove the source's directory options, which turn kustomize off, or name this file in directory.exclude",
			})
		}
		if key := annotationOfOtherType(m); key != "" {
			return memo.Failed(repograph.Failure{
				Message: "the annotation " + key + " in " + name + " is not a string", Path: m.Origin.Path, Text: key, Help: "put its value in quotes",
			})
		}
		build.Manifests = append(build.Manifests, m)
	}
	return build
}

// passedOver reports the files that a change touches, and that an Application ignores although they look like manifests.
func passedOver(change *repograph.Change, app *repograph.Owner) []repograph.Remark {
	var remarks []repograph.Remark
	for _, file := range app.PassedOver {
		if change.Touches(file) && slices.Contains(app.Inputs, file) {
			remarks = append(remarks, repograph.Remark{Cause: file, Subjects: []repograph.ID{app.ID}, Mistake: repograph.Mistake{
				At:      repograph.Ref{Revision: repograph.Head, Path: file, Line: 1},
				Message: file + " has no `kind:`, so " + app.ID.Title() + " passes over it, and shows no error",
				Help:    "add the kind or correct its spelling; if this is no manifest, name it in directory.exclude",
			}})
		}
	}
	return remarks
}

// annotationOfOtherType returns an annotation whose value is a number or a boolean, beside which Argo CD can't set its own.
func annotationOfOtherType(m *repograph.Manifest) string {
	if len(m.Annotations) == 0 {
		return ""
	}
	annotations := manifest.Decoded[struct {
		Metadata struct {
			Annotations manifest.Fields `json:"annotations"`
		} `json:"metadata"`
	}](m).Metadata.Annotations
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if _, isText := annotations[key].(string); !isText && annotations[key] != nil {
			return key
		}
	}
	return ""
}

// parseObjects returns the objects up to the first document that is not one.
func parseObjects(name string, data []byte) ([]*repograph.Manifest, *manifest.SyntaxError) {
	if path.Ext(name) == ".json" {
		// JSON allows tabs and escapes that YAML does not.
		var document any
		if err, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &document)); broken {
			return nil, &manifest.SyntaxError{Line: 1 + bytes.Count(data[:err.Offset], []byte("\n")), Message: "it is not one valid JSON value"}
		}
		data, _ = json.Marshal(document) // it came from JSON
	}
	nodes, syntaxErr := manifest.Nodes(data)
	var manifests []*repograph.Manifest
	for _, node := range nodes {
		manifest.AsYAML11(node)
		found, err := manifest.FromNode(node)
		if err == nil && slices.ContainsFunc(found, func(m *repograph.Manifest) bool { return m.Kind == "" }) {
			err = errors.New("a document has no kind")
		}
		if err != nil {
			return manifests, &manifest.SyntaxError{Line: node.Line, Message: err.Error()}
		}
		manifests = append(manifests, found...)
	}
	return manifests, syntaxErr
}

var compiledGlobs sync.Map

// globMatches matches as Argo CD does: * crosses everything but the separators, and a pattern
// that does not compile matches nothing.
func globMatches(pattern, text string, separators ...rune) (matched bool) {
	defer func() { _ = recover() }() // the library panics on some malformed patterns
	key := [2]string{pattern, string(separators)}
	compiled, known := compiledGlobs.Load(key)
	if !known {
		compiled, _ = glob.Compile(pattern, separators...)
		compiledGlobs.Store(key, compiled)
	}
	matcher, valid := compiled.(glob.Glob)
	return valid && matcher.Match(text)
}
