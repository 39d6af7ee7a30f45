package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// entries checks the paths that one layer lists. Each check gives the entry as kustomize
// should see it, or "" to leave it out.
type entries struct {
	*plan
	layer     *layer
	namespace string
	// failure is the first fault.
	failure *repograph.Failure
}

func (e *entries) keep(list []string, check func(string) string) []string {
	var kept []string
	for _, entry := range list {
		if entry = check(entry); entry != "" {
			kept = append(kept, entry)
		}
	}
	return kept
}

func (e *entries) fail(failure *repograph.Failure) string {
	if e.failure == nil {
		e.failure = failure
	}
	return ""
}

func (e *entries) failAt(entry, format string, args ...any) *repograph.Failure {
	failure := &repograph.Failure{Message: fmt.Sprintf(format, args...), Path: e.files.source(e.layer.file), Text: entry}
	if e.layer.generated {
		failure.Path = ""
	}
	return failure
}

func (e *entries) missing(entry string) *repograph.Failure {
	full := path.Join(e.layer.dir, entry)
	view, rest := e.files.locate(full)
	if view == nil || path.IsAbs(entry) {
		return e.failAt(entry, "%s lies outside the repository", entry)
	}
	failure := e.failAt(entry, "%s does not exist", entry)
	if failure.Missing = view.Source(rest); failure.Missing != "" {
		failure.Message = failure.Missing + " does not exist"
	}
	failure.Help = "restore it, or take the entry out of " + path.Base(e.layer.file)
	if nearest := suggest.Nearest(path.Base(rest), view.List(path.Dir(rest))); nearest != "" {
		failure.Help = fmt.Sprintf("did you mean %s? Otherwise %s", nearest, failure.Help)
	}
	return failure
}

// file checks an entry that must be a file.
func (e *entries) file(entry string) string {
	if isRemote(entry) {
		if entry = e.download(entry, remoteFile(entry), ""); entry == "" {
			return ""
		}
	}
	if path.IsAbs(entry) || !e.files.Exists(path.Join(e.layer.dir, entry)) {
		return e.fail(e.missing(entry))
	}
	full := path.Join(e.layer.dir, entry)
	data, err := e.files.ReadFile(full) // a directory has none
	if errors.Is(err, tree.ErrUnreadable) {
		view, name := e.files.locate(full)
		e.gaps = append(e.gaps, memo.Unreadable(view, name, err))
		return ""
	}
	e.measure(entry, data)
	e.noteOutsideFile(entry)
	return entry
}

// resource checks an entry that may be a file or another layer.
func (e *entries) resource(entry string) string {
	if entry == "" {
		return e.fail(e.failAt("resources", "an entry of resources is empty"))
	}
	if isRemote(entry) {
		remote, below := parseRemote(entry)
		entry = e.download(entry, remote, below)
	}
	if entry == "" || e.file(entry) == "" {
		return ""
	}
	full := path.Join(e.layer.dir, entry)
	if !e.files.IsDir(full) {
		data, _ := e.files.ReadFile(full) // it was read above
		e.resources = append(e.resources, full)
		e.count(1+bytes.Count(data, []byte("\n---")), 0)
		return entry
	}
	if known := e.byDir[full]; known != nil {
		if known.open {
			return e.fail(e.failAt(entry, "%s includes the directory that includes it", entry))
		}
		e.count(known.documents, known.inclusions+1)
		return entry
	}
	below, failure := e.read(full, false)
	if failure == nil && below == nil {
		failure = e.failAt(entry, "the directory %s has no kustomization file", entry)
		failure.Missing = e.files.source(full + "/kustomization.yaml")
	}
	if failure == nil {
		failure = e.add(below, e.namespace)
	}
	if failure != nil {
		return e.fail(failure)
	}
	e.count(below.documents, below.inclusions+1)
	return entry
}

// count adds to the layer's totals, which stop short of overflowing.
func (e *entries) count(documents, inclusions int) {
	const ceiling = 1 << 30
	e.layer.documents, e.layer.inclusions = min(e.layer.documents+documents, ceiling), min(e.layer.inclusions+inclusions, ceiling)
}

func (e *entries) components() []string {
	own, added := e.layer.Components[:e.layer.ownComponents], e.layer.Components[e.layer.ownComponents:]
	return append(e.keep(own, e.resource), e.keep(added, func(entry string) string {
		if isRemote(entry) || e.files.IsDir(path.Join(e.layer.dir, entry)) {
			return e.resource(entry)
		}
		if e.spec.IgnoreMissingComponents {
			return ""
		}
		failure := e.missing(entry)
		failure.Path, failure.Help = "", "correct the component's path"
		failure.Field = strings.TrimSuffix(e.spec.PatchField, "patches") + "components"
		return e.fail(failure)
	})...)
}

// plugin checks a generator or transformer. One that is not built in would run a program.
func (e *entries) plugin(entry string) string {
	config, name := []byte(entry), "an inline plugin"
	if !isInline(entry) {
		if entry = e.resource(entry); entry == "" {
			return ""
		}
		config, _ = e.files.ReadFile(path.Join(e.layer.dir, entry)) // a directory has no config of its own
		name = entry
	}
	e.measure(name, config)
	configs, _ := manifest.Parse(config)
	if i := slices.IndexFunc(configs, func(c *repograph.Manifest) bool { return c.APIVersion != "builtin" }); i >= 0 {
		e.need(pluginsFlag, entry, "uses the plugin "+configs[i].Kind)
	}
	configs = slices.DeleteFunc(configs, func(c *repograph.Manifest) bool { return e.decrypt(c, entry) || e.inflate(c) })
	if len(configs) == 0 && len(config) > 0 {
		return ""
	}
	for _, c := range configs {
		if c.APIVersion == "builtin" && c.Kind != chartGenerator {
			continue
		}
		gap := repograph.Gap{Kind: repograph.GapPlugin, Reason: fmt.Sprintf("%s needs the plugin %s, which is not run", name, c.Kind)}
		if slices.Contains(e.layer.Generators, entry) {
			gap.Key = tree.Digest(c.JSON)
		}
		e.gaps = append(e.gaps, gap)
		return ""
	}
	return entry
}

const chartGenerator = "HelmChartInflationGenerator"

// inflate treats the generator of a chart as an entry of helmCharts, and reports whether the config is one.
func (e *entries) inflate(config *repograph.Manifest) bool {
	var generator struct {
		types.HelmGlobals
		types.HelmChart
	}
	if config.APIVersion != "builtin" || config.Kind != chartGenerator || !e.spec.RunsPlugins || config.Unmarshal(&generator) != nil || generator.Name == "" {
		return false
	}
	e.layer.HelmCharts = append(e.layer.HelmCharts, generator.HelmChart)
	if generator.ChartHome != "" {
		e.layer.HelmGlobals = &generator.HelmGlobals
	}
	return true
}

func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

func (e *entries) patchFile(entry string) string {
	if entry = e.file(entry); entry != "" {
		e.patchFiles = append(e.patchFiles, e.files.source(path.Join(e.layer.dir, entry)))
	}
	return entry
}

func (e *entries) patches() {
	for _, list := range [][]types.Patch{e.layer.Patches, e.layer.PatchesJson6902} {
		for i := range list {
			if list[i].Path == "" {
				e.measure("an inline patch", []byte(list[i].Patch))
				continue
			}
			if list[i].Path = e.patchFile(list[i].Path); list[i].Path == "" {
				// A patch that selects nothing keeps the places of the others.
				list[i] = types.Patch{Patch: `[{"op": "remove", "path": "/kind"}]`, Target: nothing}
			}
		}
	}
	var merges []types.PatchStrategicMerge
	for _, merge := range e.layer.PatchesStrategicMerge {
		if !isInline(string(merge)) {
			merge = types.PatchStrategicMerge(e.patchFile(string(merge)))
		}
		if e.measure("an inline patch", []byte(merge)); merge != "" {
			merges = append(merges, merge)
		}
	}
	e.layer.PatchesStrategicMerge = merges
}

func (e *entries) otherFiles() {
	l := e.layer
	l.Configurations, l.Crds = e.keep(l.Configurations, e.file), e.keep(l.Crds, e.file)
	for i := range l.ConfigMapGenerator {
		e.generatorFiles(&l.ConfigMapGenerator[i].KvPairSources)
	}
	for i := range l.SecretGenerator {
		e.generatorFiles(&l.SecretGenerator[i].KvPairSources)
	}
	var replacements []types.ReplacementField
	for _, replacement := range l.Replacements {
		if replacement.Path != "" {
			if replacement.Path = e.file(replacement.Path); replacement.Path == "" {
				continue
			}
		}
		replacements = append(replacements, replacement)
	}
	l.Replacements = replacements
	if schema := l.OpenAPI["path"]; schema != "" {
		if l.OpenAPI["path"] = e.file(schema); l.OpenAPI["path"] == "" {
			l.OpenAPI = nil
		}
	}
	e.ownSchema = e.ownSchema || len(l.OpenAPI) > 0
}

func (e *entries) generatorFiles(sources *types.KvPairSources) {
	sources.EnvSources = e.keep(sources.EnvSources, e.file)
	sources.FileSources = e.keep(sources.FileSources, func(entry string) string {
		key, file, keyed := strings.Cut(entry, "=")
		if !keyed {
			key, file = path.Base(entry), entry
		}
		if file = e.file(file); file == "" {
			return ""
		}
		return key + "=" + file
	})
}
