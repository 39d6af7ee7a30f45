package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/plugin"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type pluginOptions struct {
	Name string `json:"name,omitempty"`
	Env  []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env,omitempty"`
	Parameters []struct {
		Name   string            `json:"name"`
		String string            `json:"string"`
		Array  []string          `json:"array"`
		Map    map[string]string `json:"map"`
	} `json:"parameters,omitempty"`
}

// definedPlugins returns the plugins that git defines, those nearest to the owner's root first, and then the import's.
func (r *renderer) definedPlugins() []plugin.Definition {
	root := r.owner.Root().Object.Manifest.Origin.Path
	defined := slices.Clone(scan(r.rev.Sources.Holding(root)).Plugins)
	nearness := func(d plugin.Definition) int {
		return len(slices.DeleteFunc(tree.DirsAbove(d.File), func(dir string) bool { return !tree.Within(root, dir) }))
	}
	slices.SortStableFunc(defined, func(a, b plugin.Definition) int {
		return cmp.Or(nearness(b)-nearness(a), strings.Compare(a.Socket(), b.Socket()))
	})
	return r.withImportedPlugins(defined)
}

// namedPlugin returns the plugin that the source asks for, which is empty but for that name if git does not define it.
// It refuses a source that has the plugin's version wrong, or that the plugin does not discover.
func (f sourceFolder) namedPlugin() plugin.Definition {
	name, field, defined := f.source.Plugin.Name, f.source.field+".plugin.name", f.definedPlugins()
	if named := slices.DeleteFunc(slices.Clone(defined), func(d plugin.Definition) bool { return d.FullName() != name }); len(named) > 0 {
		f.checkDiscovery(named, field)
		return named[0]
	}
	i := slices.IndexFunc(defined, func(d plugin.Definition) bool {
		return d.Name == versionSuffix.ReplaceAllString(name, "") || d.Name == name
	})
	if i < 0 {
		return plugin.Definition{Name: name}
	}
	d := defined[i]
	f.refuse(repograph.Failure{
		Message: fmt.Sprintf("it asks for the plugin %s, and the one in %s answers only to %s", name, d.File, d.FullName()),
		Help:    write("name: " + d.FullName()), Field: field,
	}, repograph.Assumption{
		Kind: repograph.AssumedPlugin, Subject: name, Message: "no plugin outside git is named " + name, Evidence: "git defines none",
	})
	return d
}

var versionSuffix = regexp.MustCompile(`-v?\d[\w.]*$`)

// checkDiscovery refuses a source that no plugin of its name takes. A discover rule counts even for a plugin that is named.
func (f sourceFolder) checkDiscovery(named []plugin.Definition, field string) {
	mayTake := func(d plugin.Definition) bool {
		return d.Discover+d.DiscoverScript == "" || d.Discovers(f.view, f.dir, f.pluginVariables(f.source)) != repograph.No
	}
	if slices.ContainsFunc(named, mayTake) {
		return
	}
	d := named[0]
	f.refuse(repograph.Failure{
		Message: fmt.Sprintf("the discover rule of the plugin %s does not match %s", d.FullName(), f.dir), Field: field,
		Help: fmt.Sprintf("give the directory what the rule in %s looks for, or change the rule", d.File),
	}, repograph.Assumption{
		Kind: repograph.AssumedPlugin, Subject: d.FullName() + " " + f.dir, Message: "the plugin runs as " + d.File + " has it",
		Evidence: "nothing else defines it", Answer: repograph.YesIf(d.Discover != "" && d.File != f.imported().File),
	})
}

// settled returns what is known of a plugin's commands, and why they are taken to be so.
func (r *renderer) settled(d plugin.Definition, askedFor string) (_ plugin.Definition, evidence string) {
	name := cmp.Or(askedFor, d.Name)
	if kind := r.rev.Plugins[name]; kind != "" {
		return plugin.Like(name, string(kind)), ""
	}
	if d.File != "" {
		return d, "that is what its command in " + d.File + " does"
	}
	d, _ = plugin.WellKnown(name)
	return d, "git does not define it, and that is what the well-known plugin of this name does"
}

// plugin renders a source as its plugin would, if that can be told from git.
func (r *renderer) plugin(d plugin.Definition, at checkout, view *tree.View, dir string, s source, all []source) memo.Build {
	d, evidence := r.settled(d, cmp.Or(s.Plugin, &pluginOptions{}).Name)
	if d.Generate == "" {
		return pluginGap(at, view, dir, d.Name, "git does not define it")
	}
	variables := r.pluginVariables(s)
	r.usesRevision = true
	recipe, err := plugin.Read(d, view, dir, variables)
	if err != nil {
		return pluginGap(at, view, dir, d.Name, err.Error())
	}
	build := r.follow(recipe, at, s, all)
	build.Manifests = slices.Clone(build.Manifests)
	for i, m := range build.Manifests {
		build.Manifests[i] = recipe.Filter(m, variables)
	}
	if evidence != "" {
		build.Assumptions = append(slices.Clip(build.Assumptions), repograph.Assumption{
			Kind: repograph.AssumedPlugin, Subject: d.Name, Message: fmt.Sprintf("the plugin %s renders as %s", d.Name, recipe),
			Evidence: evidence, Config: pluginConfig(view, dir, d.Name), Answer: repograph.YesIf(d.File != ""),
		})
	}
	return build
}

func (r *renderer) follow(recipe plugin.Recipe, at checkout, s source, all []source) memo.Build {
	if recipe.Helm == nil && recipe.Kustomize == "" {
		return r.directory(at, directory{Dir: recipe.Directory, Options: directoryOptions{Recurse: recipe.Files == "", Include: recipe.Files}})
	}
	spec := kustomize.Spec{Dir: recipe.Kustomize, RunsPlugins: true}
	if recipe.Helm == nil {
		return r.kustomization(at, spec)
	}
	if s.Helm = helmOptionsOf(recipe.Helm); recipe.Kustomize == "" {
		return r.chart(at, recipe.Helm.Dir, s, all)
	}
	c, rest := r.chartSettings(at, recipe.Helm.Dir, s, all)
	if rest.Failure != nil || len(rest.Gaps) > 0 {
		return rest
	}
	c.Release.RefusesEmpty = false // kustomize drops such a document
	type settings struct {
		Chart  chart
		Recipe plugin.Recipe
	}
	return memoised(r, at, settings{c, recipe}, func(view *tree.View) memo.Build {
		chart := c.render(view, at)
		if chart.Failure != nil || len(chart.Gaps) > 0 {
			chart.Manifests = nil
			return chart
		}
		return kustomize.BuildWith(at.open(view), spec, recipe.HelmOutput, chart.Manifests)
	})
}

func helmOptionsOf(h *plugin.Helm) helmOptions {
	options := helmOptions{
		ReleaseName: h.Release, Namespace: h.Namespace, ValueFiles: h.ValueFiles, Values: h.Values,
		SkipCRDs: !h.IncludeCRDs, SkipTests: h.SkipTests, KubeVersion: h.KubeVersion, APIVersions: h.APIVersions,
	}
	for i, assignment := range slices.Concat(h.Set, h.SetString) {
		options.Parameters = append(options.Parameters, helmParameter{Assignment: assignment, ForceString: i >= len(h.Set)})
	}
	return options
}

var notInVariableName = regexp.MustCompile(`[^A-Z0-9_]`)

func (r *renderer) pluginVariables(s source) map[string]string {
	options := cmp.Or(s.Plugin, &pluginOptions{})
	variables, expand := r.buildVariables(s), r.environment(s)
	// Argo CD always sets these, so they are never empty words.
	variables["KUBE_VERSION"], variables["KUBE_API_VERSIONS"] = cmp.Or(r.kubernetesVersion(), unknown.New("KUBE_VERSION")), unknown.New("KUBE_API_VERSIONS")
	for _, entry := range options.Env {
		variables["ARGOCD_ENV_"+entry.Name] = expand(entry.Value)
		variables[entry.Name] = variables["ARGOCD_ENV_"+entry.Name] // as before Argo CD 2.4, and as scripts often arrange
	}
	escaped := func(name string) string { return notInVariableName.ReplaceAllString(strings.ToUpper(name), "_") }
	for _, p := range options.Parameters {
		name := "PARAM_" + escaped(p.Name)
		variables[name] = p.String
		for i, value := range p.Array {
			variables[fmt.Sprint(name, "_", i)] = value
		}
		for key, value := range p.Map {
			variables[name+"_"+escaped(key)] = value
		}
	}
	return variables
}

func pluginConfig(view *tree.View, dir, name string) string {
	return fmt.Sprintf("plugins: {%q: %s}", name, controller.PluginKind(detectTool(view, dir)))
}

// pluginGap takes every file of the directory for an input, since any of them may be one.
func pluginGap(at checkout, view *tree.View, dir, name, why string) memo.Build {
	build := memo.Unknown(repograph.GapPlugin, "%s renders %s: %s", strings.TrimSpace("the plugin "+name), dir, why)
	build.Gaps[0].Config = pluginConfig(view, dir, name)
	if at.Pin == "" {
		for _, file := range at.files.Under(dir) {
			build.Inputs = append(build.Inputs, file.Source)
		}
	}
	return build
}
