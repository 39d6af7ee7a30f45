package flux

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// pack returns what source-controller archives from a directory: no symlinks, and nothing ignored.
func pack(rev *controller.Revision, files *tree.Tree, top string, spec sourceSpec) *tree.Tree {
	type packed struct {
		files               *tree.Tree
		top, ignore, sparse string
	}
	return controller.Once(rev, packed{files, top, spec.Ignore, strings.Join(spec.SparseCheckout, "\n")}, func() *tree.Tree {
		files := files.Sub(top)
		ignored := ignoreRules(rev.Cache, files, spec.Ignore)
		return files.Filter(func(file tree.File) bool {
			return spec.checksOut(file.Path) && !file.Symlink && !ignored(file.Path)
		})
	})
}

func (s sourceSpec) checksOut(name string) bool {
	return len(s.SparseCheckout) == 0 || slices.ContainsFunc(s.SparseCheckout, func(dir string) bool { return tree.Within(name, path.Clean(dir)) })
}

// whyLeftOut says why pack leaves out a file or directory, and what to do about it. It gives nothing for one that is packed.
func whyLeftOut(files *tree.Tree, name string, source repograph.ID, spec sourceSpec) (why, help string) {
	file, isFile := files.File(name)
	if below := files.Under(name); !isFile && len(below) > 0 {
		file = below[0]
	}
	isIgnoredWith := func(inline string) bool { return ignoreRules(&memo.Cache{}, files, inline)(file.Path) }
	switch {
	case !spec.checksOut(file.Path):
		return "the sparseCheckout of " + source.Title() + " leaves it out", "add its directory to `spec.sparseCheckout`"
	case file.Symlink:
		return "Flux leaves out symbolic links", "name the path that the link leads to"
	case !isIgnoredWith(spec.Ignore):
		return "", ""
	case spec.Ignore != "" && (len(ignoreFiles(files)) == 0 || !isIgnoredWith("")):
		return "the spec.ignore of " + source.Title() + " leaves it out", "let it through in `spec.ignore`, as with `!/" + name + "`"
	case len(ignoreFiles(files)) > 0:
		return "a .sourceignore file leaves it out", "let it through in .sourceignore"
	}
	return "Flux ignores such a file by default", "rename it, or write a .sourceignore file, which replaces the default list"
}

// ignoreRules combines the .sourceignore files and spec.ignore. Any pattern turns the default list off.
func ignoreRules(cache *memo.Cache, files *tree.Tree, inline string) func(string) bool {
	var patterns []gitignore.Pattern
	var written strings.Builder
	written.WriteString(inline)
	for _, file := range ignoreFiles(files) {
		data, _ := files.ReadFile(file) // one that the clone lacks ignores nothing
		domain := strings.Split(file, "/")
		data = tree.Text(data)
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(data), domain[:len(domain)-1])...)
		written.WriteString("\x00" + file + "\x00" + string(data))
	}
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(inline), nil)...)
	if len(patterns) == 0 {
		patterns = sourceignore.DefaultPatterns(nil)
	}
	matcher := sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	type verdict struct{ rules, path string }
	rules := tree.Digest([]byte(written.String()))
	return func(name string) bool {
		return memo.Value(cache, verdict{rules, name}, func() bool { return matcher.Match(strings.Split(name, "/"), false) })
	}
}

// ignoreFiles lists the .sourceignore files, each before those below it, which override it.
func ignoreFiles(files *tree.Tree) []string {
	var found []string
	for _, file := range files.Files() {
		if path.Base(file.Path) == sourceignore.IgnoreFile {
			found = append(found, file.Path)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

var generatorKind = repograph.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

// generated is an ExternalArtifact as its ArtifactGenerator describes it.
type generated struct {
	Name    string     `json:"name"`
	Copy    []copyStep `json:"copy"`
	sources []aliasedSource
	in      repograph.ID
}

type aliasedSource struct {
	objectRef
	Alias string `json:"alias"`
}

type copyStep struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Strategy string   `json:"strategy"`
	Exclude  []string `json:"exclude"`
}

func findGenerated(live controller.Live, id repograph.ID) (generated, bool) {
	if id.Kind != "ExternalArtifact" {
		return generated{}, false
	}
	for _, m := range live.OfKind(id.Cluster, generatorKind) {
		spec := manifest.Spec[struct {
			Sources   []aliasedSource `json:"sources"`
			Artifacts []generated     `json:"artifacts"`
		}](m)
		for _, g := range spec.Artifacts {
			if g, fits := g.named(id.Name); fits && m.Namespace == id.Namespace {
				g.sources, g.in = spec.Sources, id
				return g, true
			}
		}
	}
	return generated{}, false
}

var capture = regexp.MustCompile(`\{\w+\}`)

// named reports whether the artifact has a name. With a pathPattern there is one artifact for each directory,
// and its name tells what the pattern's captures, such as {app}, stand for.
func (g generated) named(name string) (generated, bool) {
	captures := capture.FindAllString(g.Name, -1)
	if len(captures) == 0 {
		return g, g.Name == name
	}
	parts := capture.Split(g.Name, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	found := regexp.MustCompile("^" + strings.Join(parts, "(.+)") + "$").FindStringSubmatch(name)
	if found == nil {
		return g, false
	}
	g.Copy = slices.Clone(g.Copy)
	for i, step := range g.Copy {
		for j, placeholder := range captures {
			step.From, step.To = strings.ReplaceAll(step.From, placeholder, found[j+1]), strings.ReplaceAll(step.To, placeholder, found[j+1])
		}
		g.Copy[i] = step
	}
	return g, true
}

func (g generated) assemble(rev *controller.Revision, live controller.Live, owner *repograph.Owner) artifact {
	var files []tree.File
	for _, step := range g.Copy {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(step.From, "@"), "/")
		i := slices.IndexFunc(g.sources, func(s aliasedSource) bool { return s.Alias == alias })
		if i < 0 || g.sources[i].Kind == "ExternalArtifact" || step.Strategy != "" && step.Strategy != "Overwrite" {
			return noArtifact("the step of %s that copies %s can't be followed", g.in.Title(), step.From)
		}
		ref := g.sources[i].objectRef
		ref.Namespace = ref.from(g.in, sourceGroup).Namespace
		fixed, _ := doublestar.SplitPattern(pattern)
		source := findArtifact(rev, live, owner, ref, fixed)
		if source.files == nil {
			return source
		}
		copied := step.apply(source.files, pattern)
		if len(copied) == 0 || source.pin != "" {
			return noArtifact("%s copies %s, which is not in this revision", g.in.Title(), step.From)
		}
		files = append(files, copied...)
	}
	return artifact{files: rev.Files.Derive(files)}
}

// apply copies as cp does: a glob loses its fixed part, and a directory keeps its name.
func (c copyStep) apply(from *tree.Tree, pattern string) []tree.File {
	to := strings.TrimPrefix(c.To, "@artifact/")
	name := path.Clean(pattern)
	strip, _ := doublestar.SplitPattern(pattern)
	if file, ok := from.File(name); ok {
		if file.Path = path.Clean(to); to == "" || strings.HasSuffix(to, "/") {
			file.Path = path.Join(to, path.Base(name))
		}
		return []tree.File{file}
	}
	if from.IsDir(name) {
		strip, pattern = path.Dir(name), path.Join(name, "**")
	}
	var copied []tree.File
	for _, file := range from.Under(strip) {
		below := strings.TrimPrefix(file.Path, strip+"/")
		excluded := slices.ContainsFunc(c.Exclude, func(exclude string) bool {
			return doublestar.MatchUnvalidated(exclude, below) || doublestar.MatchUnvalidated(exclude, file.Path) ||
				doublestar.MatchUnvalidated(exclude, path.Base(below))
		})
		if !excluded && doublestar.MatchUnvalidated(pattern, file.Path) {
			file.Path = path.Join(to, below)
			copied = append(copied, file)
		}
	}
	return copied
}
