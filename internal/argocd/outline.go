package argocd

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
)

// outline tells what the render of a source would read. The result is empty where that takes the render itself.
func (r *renderer) outline(at checkout, dir string, s source, used tool) memo.Build {
	view := r.rev.View(at.files)
	switch {
	case at.Pin != "":
	case used == kustomizeTool:
		spec := r.kustomizeSpec(dir, s)
		spec.RunsPlugins = true
		return memo.Outline(r.rev.Cache, view, spec, func(view *tree.View) (memo.Build, bool) { return kustomize.Outline(view, spec) })
	case used == directoryTool:
		d := directory{dir, s.Directory}
		return memo.Outline(r.rev.Cache, view, d, d.outline)
	case used == helmTool:
		return r.chartOutline(at, dir, s)
	}
	return memo.Build{}
}

func (d directory) outline(view *tree.View) (_ memo.Build, hasFiles bool) {
	for _, relative := range listFiles(view, d.Dir, d.Options.Recurse) {
		if d.Options.takes(relative) {
			hasFiles = view.ID(path.Join(d.Dir, relative)) != "" || hasFiles
		}
	}
	return memo.Build{}, hasFiles
}

// chartOutline reads the chart once for all the Applications that have it, and then the values files of this one.
func (r *renderer) chartOutline(at checkout, dir string, s source) memo.Build {
	c, rest := r.chartSettings(at, dir, s, []source{s})
	type chartIn struct{ Dir string }
	build := memo.Outline(r.rev.Cache, r.rev.View(at.files), chartIn{dir}, func(view *tree.View) (memo.Build, bool) {
		build := helm.Outline(view, dir, nil)
		return build, build.Failure == nil
	})
	values := memo.Outline(r.rev.Cache, r.rev.View(at.files), c, func(view *tree.View) (memo.Build, bool) {
		readsFiles := strings.Contains(c.Inline, ".Files")
		for _, file := range slices.Concat(c.Files, c.FileParameters) {
			data, failure := file.read(view, view)
			readsFiles = readsFiles || failure != nil || strings.Contains(string(data), ".Files")
		}
		return memo.Build{}, !readsFiles
	})
	if rest.Failure != nil || len(rest.Gaps) > 0 || build.Outline == "" || values.Outline == "" {
		return memo.Build{}
	}
	build.Outline, build.Inputs = build.Outline+values.Outline, slices.Concat(build.Inputs, values.Inputs, rest.Inputs)
	return build
}
