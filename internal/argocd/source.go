package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type tool string

const (
	directoryTool tool = "directory"
	helmTool      tool = "helm"
	kustomizeTool tool = "kustomize"
	pluginTool    tool = "plugin"
)

// source renders one source. The others may lend it values files.
func (r *renderer) source(s source, all []source) memo.Build {
	if s.unresolved() && !isSet(r.owner.Parent()) {
		return memo.Unknown(repograph.GapOutsideGit, "%s holds a value that is filled in outside git", s.field)
	}
	if s.isChart() {
		return r.gapIfGuessed(r.chart(r.chartCheckout(s), ".", s, all), helmTool)
	}
	at, gap := r.checkout(s, s.Path)
	r.learned.Pin = cmp.Or(r.learned.Pin, at.Pin)
	if at.repository != nil {
		r.learned.Paths = append(r.learned.Paths, at.repository.Path(controller.LiteralDir(s.Path)))
	}
	if gap != nil {
		gap.Key += " " + s.Path
		return r.unseenFolder(at, *gap, s, all)
	}
	view := at.view(r.rev)
	build, used := r.folder(at, view, s, all)
	if err := view.Unreadable(); err != nil {
		return memo.Unknown(repograph.GapUnreadable, "%v", err)
	}
	if at.Pin == "" {
		build.Inputs = slices.Concat(build.Inputs, view.Inputs())
	}
	return r.gapIfGuessed(at.place(build, s.field+".path"), used)
}

// unseenFolder is for a source whose files are not here. The values files that it borrows from this repository can still be read.
func (r *renderer) unseenFolder(at checkout, gap repograph.Gap, s source, all []source) memo.Build {
	unseen := memo.Build{Gaps: []repograph.Gap{gap}}
	if gap.Kind != repograph.GapRemote || !slices.Equal(s.explicitTools(), []tool{helmTool}) {
		return unseen
	}
	build := r.gapIfGuessed(r.chart(at, path.Clean(s.Path), s, all), helmTool)
	if build.Failure != nil {
		return build
	}
	unseen.Inputs, unseen.ChartValues = build.Inputs, build.ChartValues
	return unseen
}

func (r *renderer) folder(at checkout, view *tree.View, s source, all []source) (memo.Build, tool) {
	dir, failure := sourceDir(view, s)
	if failure != nil {
		return memo.Failed(*failure), ""
	}
	if s, failure = r.overridden(view, dir, s); failure != nil {
		return memo.Failed(*failure), ""
	}
	tools := s.explicitTools()
	if len(tools) > 1 {
		return memo.Failed(repograph.Failure{
			Message: fmt.Sprintf("its source sets both %s and %s", tools[0], tools[1]),
			Help:    "keep one of them", Field: s.field + "." + string(tools[1]),
		}), ""
	}
	f := sourceFolder{renderer: r, at: at, view: view, dir: dir, source: s, all: all}
	switch {
	case s.Plugin != nil && s.Plugin.Name != "":
		return f.withPlugin(f.namedPlugin()), pluginTool
	case len(tools) == 1 && tools[0] != pluginTool:
		return f.withTool(tools[0]), tools[0]
	case s.RepoURL == thisRepository: // what a person applies goes through no plugin
		return f.withTool(detectTool(view, dir)), detectTool(view, dir)
	}
	return f.discovered()
}

func sourceDir(view *tree.View, s source) (string, *repograph.Failure) {
	dir, inside := tree.Join(".", s.Path)
	failure := &repograph.Failure{Field: s.field + ".path"}
	switch {
	case path.IsAbs(s.Path):
		failure.Message, failure.Help = fmt.Sprintf("path %s is absolute", s.Path), "leave out the first slash"
	case !inside:
		failure.Message = fmt.Sprintf("path %s is outside the repository", s.Path)
	case view.IsFile(dir):
		failure.Message, failure.Help = fmt.Sprintf("path %s is a file", dir), "name its directory, and the file in directory.include"
	case !view.IsDir(dir):
		failure.Message, failure.Missing = fmt.Sprintf("path %s does not exist", dir), view.Source(dir)
	default:
		return dir, nil
	}
	return "", failure
}

// overridden merges the override files of a directory into a source. They can't change where it points.
func (r *renderer) overridden(view *tree.View, dir string, s source) (source, *repograph.Failure) {
	id := r.owner.ID
	for _, suffix := range []string{"", "-" + id.Name, "-" + id.Namespace + "_" + id.Name} {
		name := path.Join(dir, ".argocd-source"+suffix+".yaml")
		data, err := view.ReadFile(name)
		if err != nil {
			continue
		}
		patches, syntaxErr := manifest.Parse(data)
		if syntaxErr != nil {
			return s, unparsable(view, name, syntaxErr)
		}
		if len(patches) == 0 {
			continue
		}
		written, _ := json.Marshal(s)                               // it came from JSON
		merged, _ := jsonpatch.MergePatch(written, patches[0].JSON) // both are mappings
		patched := convert[source](json.RawMessage(merged))
		s.Helm, s.Kustomize, s.Directory, s.Plugin = patched.Helm, patched.Kustomize, patched.Directory, patched.Plugin
	}
	return s, nil
}

func unparsable(view *tree.View, name string, err *manifest.SyntaxError) *repograph.Failure {
	return &repograph.Failure{Message: name + ": " + err.Message, Path: view.Source(name), Line: err.Line}
}

// explicitTools returns the tools for which a source has options. Empty options don't count.
func (s source) explicitTools() []tool {
	isSet := func(options any) bool {
		data, _ := json.Marshal(options) // it came from JSON
		return string(data) != "{}"
	}
	var tools []tool
	if isSet(s.Kustomize) {
		tools = append(tools, kustomizeTool)
	}
	if isSet(s.Helm) {
		tools = append(tools, helmTool)
	}
	if isSet(s.Directory) {
		tools = append(tools, directoryTool)
	}
	if s.Plugin != nil {
		tools = append(tools, pluginTool)
	}
	return tools
}

func detectTool(view *tree.View, dir string) tool {
	if _, found := kustomize.File(view, dir); found {
		return kustomizeTool
	}
	if view.IsFile(path.Join(dir, chartFile)) {
		return helmTool
	}
	return directoryTool
}

// gapIfGuessed turns a failure into a gap where a guess of ours, or an unknown part of a path, may be its cause.
func (r *renderer) gapIfGuessed(build memo.Build, used tool) memo.Build {
	if build.Failure == nil || !r.mayFailByGuess(build.Failure, used) {
		return build
	}
	build = build.Doubted(repograph.GapOutsideGit, "with the settings that git holds")
	if paths := r.learned.Paths; r.owner.Assumed && len(paths) > 0 && build.Failure == nil {
		build.Gaps[0].Config = fmt.Sprintf("roots: [{engine: argo, path: %s, name: NAME, values: {KEY: VALUE}}]", paths[0])
	}
	return build
}

func (r *renderer) mayFailByGuess(failure *repograph.Failure, used tool) bool {
	switch set := r.owner.Parent(); {
	case unknown.Has(failure.Missing):
		return true
	case r.owner.Object.Manifest.Inferred == repograph.NotInferred:
		return false
	case used == kustomizeTool && failure.Path != "":
		return false // a kustomization that is broken is broken for everyone
	default:
		return !isSet(set) || !hasLiteralSources(set.Object.Manifest)
	}
}

func hasLiteralSources(set *repograph.Manifest) bool {
	sources, _ := json.Marshal(manifest.Spec[templated](set).Template.Spec.sources()) // it came from JSON
	return !strings.Contains(string(sources), "{{") && setOf(set).TemplatePatch == ""
}
