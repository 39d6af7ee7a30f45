package argocd

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// valuesFile is a file that a Helm source names.
type valuesFile struct {
	Path, Field string
	// Parameter is the value that a file parameter sets.
	Parameter string
	Optional  bool
	// InChart is set for a path of the chart's checkout, which may be downloaded content.
	InChart bool
	// Content is set for a file of another checkout than the one that the render records.
	Content []byte
}

func (f valuesFile) read(view, chartFiles *tree.View) ([]byte, *repograph.Failure) {
	if f.InChart {
		view = chartFiles
	}
	if f.Content != nil || view == nil {
		return f.Content, nil
	}
	data, err := view.ReadFile(f.Path)
	if err != nil && !f.Optional {
		return nil, &repograph.Failure{Message: "values file " + f.Path + " does not exist", Missing: view.Source(f.Path), Field: f.Field}
	}
	return data, nil
}

func (f valuesFile) unparsable(view, chartFiles *tree.View, err *manifest.SyntaxError) *repograph.Failure {
	if f.InChart {
		view = chartFiles
	}
	failure := unparsable(view, f.Path, err)
	if f.Content != nil || failure.Path == "" {
		failure.Path, failure.Line, failure.Field = "", 0, f.Field
	}
	return failure
}

// valuesFinder resolves the files that one Helm source names.
type valuesFinder struct {
	*renderer
	chart   checkout
	dir     string
	sources []source
	expand  func(string) string

	// trouble holds what keeps the chart from being rendered.
	trouble memo.Build
	// inputs are this revision's files that were read for a chart at another ref.
	inputs []string
}

// valueFiles returns each file once. One that is named outright keeps that place, whatever glob matches it.
func (v *valuesFinder) valueFiles(s source) []valuesFile {
	var files []valuesFile
	named := map[string]bool{}
	for i, written := range s.Helm.ValueFiles {
		file := valuesFile{Field: fmt.Sprintf("%s.helm.valueFiles[%d]", s.field, i), Optional: s.Helm.IgnoreMissingValueFiles}
		for _, found := range v.find(written, file) {
			same := func(f valuesFile) bool { return f.Path == found.Path && f.InChart == found.InChart && f.Content == nil }
			if !isGlob(written) && !named[found.Path] {
				named[found.Path], files = true, slices.DeleteFunc(files, same)
			}
			if !slices.ContainsFunc(files, same) {
				files = append(files, found)
			}
		}
	}
	return files
}

func (v *valuesFinder) fileParameters(s source) []valuesFile {
	var files []valuesFile
	for i, parameter := range s.Helm.FileParameters {
		file := valuesFile{Field: fmt.Sprintf("%s.helm.fileParameters[%d]", s.field, i), Parameter: parameter.Name}
		files = append(files, v.find(parameter.Path, file)...)
	}
	return files
}

// helmSecrets matches the address of a file that helm-secrets decrypts. A ? before the path makes it optional.
var helmSecrets = regexp.MustCompile(`^secrets(?:://|\+(?:gpg|age)-import(?:-kubernetes)?://[^?]*\?)(\??)(.+)`)

func (v *valuesFinder) find(written string, file valuesFile) []valuesFile {
	if found := helmSecrets.FindStringSubmatch(written); found != nil {
		written, file.Optional = found[2], file.Optional || found[1] == "?"
	}
	if strings.Contains(written, "://") {
		return v.download(written, file)
	}
	at, dir := v.chart, v.dir
	file.InChart = true
	first, rest, _ := strings.Cut(written, "/")
	if lender := slices.IndexFunc(v.sources, func(s source) bool { return s.Ref != "" && first == "$"+s.Ref }); lender >= 0 {
		var gap *repograph.Gap
		if at, gap = v.checkout(v.sources[lender], "."); gap != nil {
			gap.Reason, gap.Key = "its values are unknown: "+gap.Reason, ""
			v.trouble.Gaps = append(v.trouble.Gaps, *gap)
			return nil
		}
		dir, written, file.InChart = ".", rest, false
	} else if strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_") && !strings.HasPrefix(first, "${") && len(v.sources) > 1 {
		v.fail(file, "no source has ref: "+first[1:])
		return nil
	}
	if written = v.expand(written); path.IsAbs(written) {
		dir = "."
	}
	var inside bool
	if file.Path, inside = tree.Join(dir, written); !inside {
		v.fail(file, "values file "+written+" is outside the repository")
		return nil
	}
	return v.matches(at, file)
}

func (v *valuesFinder) matches(at checkout, file valuesFile) []valuesFile {
	view := at.view(v.rev)
	var files []valuesFile
	for _, name := range expandGlob(view, file.Path) {
		file.Path, file.Content = name, nil
		if recorded := file.InChart || at.Remote == nil && at.files == v.chart.files; !recorded {
			data, failure := file.read(view, nil)
			add(&v.trouble, at.place(memo.Build{Failure: failure}, file.Field))
			file.Content = append([]byte{}, data...)
		}
		files = append(files, file)
	}
	if view != nil && view.Unreadable() != nil {
		v.trouble = memo.Unknown(repograph.GapUnreadable, "%v", view.Unreadable())
	} else if view != nil && at.Pin == "" {
		v.inputs = append(v.inputs, view.Inputs()...)
	}
	return files
}

func (v *valuesFinder) download(url string, file valuesFile) []valuesFile {
	scheme, _, _ := strings.Cut(url, "://")
	if scheme != "https" && scheme != "http" {
		add(&v.trouble, memo.Unknown(repograph.GapPlugin, "the Helm plugin for %s:// reads its values", scheme))
		return nil
	}
	remote := repograph.Remote{Kind: repograph.RemoteFile, URL: url}
	v.learned.Downloads = append(v.learned.Downloads, remote)
	view, err := v.rev.View(v.rev.Files).Remote(remote)
	var data []byte
	if err == nil {
		data, err = view.ReadFile(path.Join(view.List(".")...))
	}
	if err != nil {
		v.trouble.Gaps = append(v.trouble.Gaps, tree.RemoteGap("values file "+tree.WithoutCredentials(url), remote, err))
		return nil
	}
	file.Path, file.Content = tree.WithoutCredentials(url), append([]byte{}, data...)
	return []valuesFile{file}
}

func (v *valuesFinder) fail(file valuesFile, message string) {
	add(&v.trouble, memo.Failed(repograph.Failure{Message: message, Field: file.Field}))
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// expandGlob returns the files that a pattern matches, or else the pattern, which then counts as missing.
func expandGlob(view *tree.View, pattern string) []string {
	var matches []string
	if view != nil && isGlob(pattern) {
		dir, rest := doublestar.SplitPattern(pattern)
		for _, relative := range listFiles(view, dir, strings.Contains(rest, "/") || strings.Contains(rest, "**")) {
			if matched, _ := doublestar.Match(rest, relative); matched {
				matches = append(matches, path.Join(dir, relative))
			}
		}
	}
	if len(matches) == 0 {
		return []string{pattern}
	}
	return matches
}
