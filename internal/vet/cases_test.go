package vet_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules"
)

type files map[string]string

// change is two revisions, as the rules' test cases have them.
type change struct {
	name       string
	base, head files
}

// ruleCases returns the cases of some rules in which something changes. A short run takes every tenth.
func ruleCases(t *testing.T, folder string) []change {
	t.Helper()
	names, _ := filepath.Glob("../../rules/" + folder + "/testdata/*.txtar")
	var cases []change
	for i, name := range names {
		c, needsMore := readCase(t, name)
		if !needsMore && !maps.Equal(c.base, c.head) && (!testing.Short() || i%10 == 0) {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	return cases
}

// readCase also reports whether the case needs arguments or a root that it does not hold.
func readCase(t *testing.T, name string) (_ change, needsMore bool) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	c := change{strings.TrimSuffix(filepath.Base(name), ".txtar"), files{}, files{}}
	for _, file := range archive.Files {
		side, path, _ := strings.Cut(file.Name, "/")
		for _, revision := range map[string][]files{"base": {c.base}, "head": {c.head}, "both": {c.base, c.head}}[side] {
			revision[path] = string(file.Data)
		}
	}
	return c, strings.Contains(string(archive.Comment), "\nroot:") || strings.Contains(string(archive.Comment), "\nargs:")
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) write(t *testing.T) string {
	t.Helper()
	dir, content := t.TempDir(), fstest.MapFS{}
	for name, text := range f {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, content); err != nil {
		t.Fatal(err)
	}
	return dir
}

// open returns a session on the two revisions as plain directories.
func (c change) open(t *testing.T, options vet.Options) *vet.Session {
	t.Helper()
	options.Rules, options.Request = rules.All(), revisions.Request{BaseDir: c.base.write(t), Dir: c.head.write(t)}
	session, err := vet.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	session.Pair.URLs = []string{"https://git.example.com/acme/cluster.git"}
	t.Cleanup(session.Close)
	return session
}

func (c change) check(t *testing.T, options vet.Options) (*check.Result, *repograph.Change) {
	t.Helper()
	result, loaded, err := c.open(t, options).Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result, loaded
}

func hasError(result *check.Result) bool {
	return slices.ContainsFunc(result.Findings, func(f check.Finding) bool { return f.Severity == lint.Error })
}
