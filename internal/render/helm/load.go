package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxChartFiles and maxChartDepth end a walk through symlinks that loop.
const (
	maxChartFiles = 20_000
	maxChartDepth = 30
)

var tooLarge = fmt.Sprintf("the chart has more than %d files or %d levels of subcharts; does a symlink loop?", maxChartFiles, maxChartDepth)

// chartFiles is a chart with its dependencies, and where its files came from.
type chartFiles struct {
	*chart.Chart
	// staleLock is a dependency that Chart.lock has in another version.
	staleLock *chart.Dependency
	// metadataPath is Chart.yaml in the repository, or empty for a remote chart.
	metadataPath string
	sources      map[*common.File]writtenFile
	// unread are the files that only .Files can reach.
	unread []unreadFile
	// standIns holds the gap of each absent dependency, by the name of the empty chart in its place.
	standIns map[string]repograph.Gap

	// index fills these in, with what the values leave enabled.
	templates map[string]template
	gaps      []repograph.Gap
	absent    []*chart.Dependency
}

// writtenFile is a file as it is written, and its path in the repository if it has one.
type writtenFile struct {
	path string
	text []byte
}

type template struct {
	origin repograph.Origin
	text   []byte
	chart  *chart.Chart
	file   *common.File
}

type unreadFile struct {
	chart     *chart.Chart
	view      *tree.View
	dir, name string
}

func load(view *tree.View, dir string, values Values) (*chartFiles, *repograph.Failure) {
	c := &chartFiles{
		metadataPath: view.Source(path.Join(dir, "Chart.yaml")),
		sources:      map[*common.File]writtenFile{}, standIns: map[string]repograph.Gap{}, templates: map[string]template{},
	}
	var failure *repograph.Failure
	if path.Ext(dir) == ".tgz" && view.IsFile(dir) {
		c.metadataPath = ""
		c.Chart, failure = c.loadVendored(view, dir, nil)
	} else {
		c.Chart, failure = c.loadDir(view, dir)
	}
	if failure != nil {
		return nil, failure
	}
	if failure := c.addDependencies(view, dir); failure != nil {
		return nil, failure
	}
	// A README or another environment's values is no input of a chart that can't read it.
	if c.mentions("Files") || valuesMention(c, values, ".Files") {
		for _, file := range c.unread {
			file.chart.Files = append(file.chart.Files, &common.File{Name: file.name, Data: read(file.view, file.dir, file.name)})
		}
	}
	return c, nil
}

// valuesMention reports whether a value, which tpl may run, holds a piece of text.
func valuesMention(c *chartFiles, values Values, text string) bool {
	return slices.ContainsFunc(append(texts(values), defaultTexts(c.Chart)...), func(s string) bool { return strings.Contains(s, text) })
}

func defaultTexts(c *chart.Chart) []string {
	found := texts(c.Values)
	for _, dependency := range c.Dependencies() {
		found = append(found, defaultTexts(dependency)...)
	}
	return found
}

// mentions reports whether any template holds a piece of text.
func (c *chartFiles) mentions(text string) bool {
	for file, source := range c.sources {
		if strings.HasPrefix(file.Name, "templates/") && bytes.Contains(source.text, []byte(text)) {
			return true
		}
	}
	return false
}

// read returns a chart's file. The view remembers one that can't be read, which makes the build a gap.
func read(view *tree.View, dir, name string) []byte {
	data, _ := view.ReadFile(path.Join(dir, name))
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

func (c *chartFiles) loadDir(view *tree.View, dir string) (*chart.Chart, *repograph.Failure) {
	if metadata := path.Join(dir, "Chart.yaml"); !view.IsFile(metadata) {
		if !view.IsDir(dir) {
			metadata = dir
		}
		return nil, &repograph.Failure{Message: shown(view, metadata) + " does not exist", Missing: view.Source(metadata)}
	}
	rules, err := ignore.Parse(bytes.NewReader(read(view, dir, ignore.HelmIgnore)))
	if err != nil {
		return nil, fileFailure(view, path.Join(dir, ignore.HelmIgnore), 1, err.Error())
	}
	rules.AddDefaults()
	var names []string
	budget := maxChartFiles
	var walk func(sub string) bool
	walk = func(sub string) bool {
		for _, base := range view.List(path.Join(dir, sub)) {
			name := path.Join(sub, base)
			isDir := view.IsDir(path.Join(dir, name))
			switch budget--; {
			case budget < 0 || strings.Count(name, "charts/") > maxChartDepth || strings.Count(name, "/") > 4*maxChartDepth:
				return false
			case rules.Ignore(name, entry{isDir: isDir}):
			case isDir && !walk(name):
				return false
			case !isDir && view.IsFile(path.Join(dir, name)):
				names = append(names, name)
			}
		}
		return true
	}
	if !walk(".") {
		return nil, &repograph.Failure{Message: tooLarge, Path: view.Source(path.Join(dir, "Chart.yaml"))}
	}
	return c.assemble(view, dir, names)
}

// entry is as much of a file as Helm's ignore rules ask about.
type entry struct {
	fs.FileInfo
	isDir bool
}

func (e entry) IsDir() bool { return e.isDir }

var chartSettings = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.schema.json"}

// assemble makes a chart, with those that it vendors, of some files under a directory.
func (c *chartFiles) assemble(view *tree.View, dir string, names []string) (*chart.Chart, *repograph.Failure) {
	var files []*archive.BufferedFile
	var others []string
	var defaults Values
	vendored := map[string][]string{}
	for _, name := range names {
		switch top, rest, _ := strings.Cut(name, "/"); {
		case top == "charts":
			subchart, file, _ := strings.Cut(rest, "/")
			vendored[subchart] = append(vendored[subchart], file)
		case name == "values.yaml":
			var syntaxErr *manifest.SyntaxError
			if defaults, syntaxErr = ParseValues(read(view, dir, name)); syntaxErr != nil {
				return nil, fileFailure(view, path.Join(dir, name), syntaxErr.Line, syntaxErr.Message)
			}
		case top == "templates" || top == "crds" || slices.Contains(chartSettings, name):
			files = append(files, &archive.BufferedFile{Name: name, Data: read(view, dir, name)})
		default:
			others = append(others, name)
		}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, loadFailure(view, dir, err)
	}
	loaded.Values = defaults
	c.record(loaded, func(name string) string { return view.Source(path.Join(dir, name)) })
	for _, name := range others {
		c.unread = append(c.unread, unreadFile{loaded, view, dir, name})
	}
	for _, name := range slices.Sorted(maps.Keys(vendored)) {
		if strings.IndexAny(name, "_.") == 0 || path.Ext(name) == ".prov" {
			continue
		}
		subchart, failure := c.loadVendored(view, path.Join(dir, "charts", name), vendored[name])
		if failure != nil {
			return nil, failure
		}
		loaded.AddDependency(subchart)
	}
	return loaded, nil
}

func (c *chartFiles) loadVendored(view *tree.View, name string, files []string) (*chart.Chart, *repograph.Failure) {
	if path.Ext(name) != ".tgz" {
		return c.assemble(view, name, files)
	}
	data, _ := view.ReadFile(name) // as in read
	if bytes.HasPrefix(data, []byte("version https://git-lfs")) {
		return c.standIn(strings.TrimSuffix(path.Base(name), ".tgz"),
			repograph.Gap{Kind: repograph.GapUnreadable, Reason: shown(view, name) + " is stored in Git LFS", Key: "lfs " + tree.Digest(data)}), nil
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(data))
	if err != nil {
		return nil, fileFailure(view, name, 0, "it is not a valid chart archive")
	}
	c.record(loaded, func(string) string { return "" })
	return loaded, nil
}

// record notes where the files of a newly loaded chart are, and puts its templates under the limits.
func (c *chartFiles) record(loaded *chart.Chart, pathOf func(name string) string) {
	for _, file := range slices.Concat(loaded.Templates, loaded.Files) {
		c.sources[file] = writtenFile{pathOf(file.Name), file.Data}
	}
	for _, file := range loaded.Templates {
		file.Data = []byte(sandbox.AddCheckpoints(string(file.Data)))
	}
	for _, dependency := range loaded.Dependencies() {
		c.record(dependency, pathOf)
	}
}

// index finds the templates and the absent dependencies that are enabled.
func (c *chartFiles) index(enabled *chart.Chart) {
	if gap, absent := c.standIns[enabled.Metadata.Annotations[standInMark]]; absent {
		if !slices.ContainsFunc(c.gaps, func(g repograph.Gap) bool { return g.Key == gap.Key }) {
			c.gaps = append(c.gaps, gap)
		}
		declared := &chart.Dependency{Name: enabled.Name()}
		for _, dependency := range c.Metadata.Dependencies {
			if dependency.Name == enabled.Name() {
				declared = dependency
			}
		}
		c.absent = append(c.absent, declared)
	}
	for _, file := range slices.Concat(enabled.Templates, enabled.Files) {
		if source, known := c.sources[file]; known {
			name := path.Join(enabled.ChartFullPath(), file.Name)
			origin := repograph.Origin{Path: source.path}
			if source.path == "" {
				origin.Template = name
			}
			c.templates[name] = template{origin, source.text, enabled, file}
		}
	}
	for _, dependency := range enabled.Dependencies() {
		c.index(dependency)
	}
}

func fileFailure(view *tree.View, name string, line int, message string) *repograph.Failure {
	return &repograph.Failure{Message: shown(view, name) + ": " + message, Path: view.Source(name), Line: line}
}

// loadFailure places an error of Helm's loader, which names the file as "cannot load NAME: ".
func loadFailure(view *tree.View, dir string, err error) *repograph.Failure {
	name, message := "Chart.yaml", err.Error()
	if rest, named := strings.CutPrefix(message, "cannot load "); named {
		name, message, _ = strings.Cut(rest, ": ")
	}
	_, syntaxErr := manifest.Nodes(read(view, dir, name))
	syntaxErr = cmp.Or(syntaxErr, &manifest.SyntaxError{Line: 1, Message: strings.TrimPrefix(message, "validation: ")})
	return fileFailure(view, path.Join(dir, name), syntaxErr.Line, syntaxErr.Message)
}
