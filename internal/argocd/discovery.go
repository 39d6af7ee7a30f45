package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/plugin"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// sourceFolder is the directory of one source, ready to be rendered by some tool.
type sourceFolder struct {
	*renderer
	at     checkout
	view   *tree.View
	dir    string
	source source
	// all holds the sources of the Application, which may lend values files.
	all []source
}

func (f sourceFolder) withTool(used tool) memo.Build {
	switch used {
	case pluginTool:
		return f.withPlugin(plugin.Definition{})
	case helmTool:
		return f.chart(f.at, f.dir, f.source, f.all)
	case kustomizeTool:
		return f.kustomized()
	default:
		return f.directory(f.at, directory{f.dir, f.source.Directory.expanded(f.environment(f.source))})
	}
}

func (f sourceFolder) withPlugin(d plugin.Definition) memo.Build {
	return f.plugin(d, f.at, f.view, f.dir, f.source, f.all)
}

// discovered renders a source that names no tool. The first plugin whose discover rule matches takes it, or else
// the tool that its files call for. A rule that can't be followed may match, so each such plugin is tried too.
func (f sourceFolder) discovered() (memo.Build, tool) {
	var undecided []plugin.Definition
	var build *memo.Build
	used := pluginTool
	for _, d := range f.definedPlugins() {
		answer := d.Discovers(f.view, f.dir, f.pluginVariables(f.source))
		if answer == repograph.Open {
			undecided = append(undecided, d)
		} else if answer == repograph.Yes {
			build = new(f.withPlugin(d))
			break
		}
	}
	if build == nil {
		if f.source.Plugin == nil {
			used = detectTool(f.view, f.dir)
		}
		build = new(f.withTool(used))
	}
	for _, d := range slices.Backward(undecided) {
		*build = f.eitherOf(*build, f.withPlugin(d), d)
	}
	return *build, used
}

// eitherOf chooses between a render and that of a plugin which may take its place. Where the two agree, it does
// not matter which runs. Otherwise the one that shows more is taken, and the question stays open.
func (f sourceFolder) eitherOf(usual, byPlugin memo.Build, d plugin.Definition) memo.Build {
	bothFail := usual.Failure != nil && byPlugin.Failure != nil
	if bothFail || byPlugin.Failure != nil && len(usual.Manifests) > 0 {
		return usual // a plugin that fails on a directory that otherwise builds is not meant for it
	}
	if len(usual.Manifests) > 0 && slices.EqualFunc(usual.Manifests, byPlugin.Manifests, (*repograph.Manifest).Equal) {
		return usual
	}
	chosen, verb := usual, " does not take "
	if len(usual.Manifests) == 0 && byPlugin.Failure == nil {
		chosen, verb = byPlugin, " takes "
	}
	chosen.Assumptions = append(slices.Clip(chosen.Assumptions), repograph.Assumption{
		Kind: repograph.AssumedPlugin, Subject: d.Name, Message: "the plugin " + d.Name + verb + f.dir,
		Evidence: "its discover command in " + d.File + " can't be followed", Config: pluginConfig(f.view, f.dir, d.Name),
	})
	return chosen
}
