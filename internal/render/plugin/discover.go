package plugin

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Discovers tells whether the plugin takes a directory for which no plugin is named. A command takes
// it by printing anything. For one that can't be followed, the answer is open.
func (d Definition) Discovers(view *tree.View, dir string, variables map[string]string) repograph.Answer {
	var takes bool
	if d.Discover != "" {
		takes = hasMatch(view, dir, path.Clean(d.Discover))
	} else {
		file, err := syntax.NewParser().Parse(strings.NewReader(d.DiscoverScript), "")
		r := &reader{view: view, dir: dir, variables: maps.Clone(variables), written: map[string]string{}, mayFind: true}
		if err != nil || r.statements(file.Stmts) != nil {
			return repograph.Open
		}
		takes = r.hasPrinted
	}
	if takes {
		return repograph.Yes
	}
	return repograph.No
}

// find follows find . -name GLOB. Its text only stands for the names that it would print.
func (r *reader) find(arguments []string) (stream, error) {
	prefix := "**/"
	if i := slices.Index(arguments, "-maxdepth"); i > 0 && i+1 < len(arguments) && arguments[i+1] == "1" {
		prefix, arguments = "", slices.Delete(arguments, i, i+2)
	}
	if len(arguments) != 3 || arguments[0] != "." || arguments[1] != "-name" {
		return stream{}, errTooComplex
	}
	if glob := arguments[2]; hasMatch(r.view, r.dir, prefix+glob) {
		return stream{text: glob}, nil
	}
	return stream{}, nil
}

func hasMatch(view *tree.View, dir, glob string) bool {
	first, rest, isDeep := strings.Cut(glob, "/")
	if first == "**" && isDeep && hasMatch(view, dir, rest) {
		return true
	}
	return slices.ContainsFunc(view.List(dir), func(name string) bool {
		below := path.Join(dir, name)
		switch {
		case !doublestar.MatchUnvalidated(first, name):
			return false
		case !isDeep:
			return true
		case first == "**":
			rest = glob
		}
		return view.IsDir(below) && !view.IsSymlink(below) && hasMatch(view, below, rest)
	})
}
