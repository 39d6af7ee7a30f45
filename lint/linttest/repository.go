package linttest

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// spelling is a way to save a file.
type spelling func(name, text string) string

func asWritten(_, text string) string { return text }

func asOnWindows(name, text string) string {
	if !slices.Contains([]string{".yaml", ".yml", ".md"}, path.Ext(name)) {
		return text
	}
	return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
}

// check commits the case to a new repository, and checks its last commit.
func (c *testCase) check(t *testing.T, rules []*lint.Analyzer, spell spelling) *check.Result {
	t.Helper()
	options := vet.Options{Request: revisions.Request{Dir: t.TempDir(), Head: "HEAD", All: true}, Rules: rules, NoCache: true}
	var history bytes.Buffer
	if len(c.past) > 0 {
		past := maps.Clone(c.base)
		maps.Copy(past, c.past)
		writeCommit(&history, "past", past, spell)
	}
	writeCommit(&history, "base", c.base, spell)
	if !maps.Equal(c.base, c.head) {
		writeCommit(&history, "head\n\n"+strings.Join(c.trailers, "\n"), c.head, spell)
		options.Base, options.All = "HEAD~1", false
	}
	git(t, options.Dir, nil, "init", "--quiet", "--template=", "--initial-branch=main")
	git(t, options.Dir, nil, "remote", "add", "origin", remoteURL)
	git(t, options.Dir, history.Bytes(), "fast-import", "--quiet")
	if err := applyArgs(&options, c.args); err != nil {
		t.Fatal(err)
	}
	options.CacheDir = c.fetchedCache(t, options)
	session, err := vet.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, _, err := session.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// writeCommit adds a commit to a stream for git fast-import.
func writeCommit(stream *bytes.Buffer, message string, tree files, spell spelling) {
	fmt.Fprintf(stream, "commit refs/heads/main\ncommitter test <test@example.com> 0 +0000\ndata %d\n%s\ndeleteall\n", len(message), message)
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		mode, text := "644", spell(name, tree[name])
		if strings.HasPrefix(text, "#!") {
			mode = "755"
		}
		fmt.Fprintf(stream, "M %s inline %s\ndata %d\n%s\n", mode, name, len(text), text)
	}
}

func git(t *testing.T, dir string, input []byte, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", args...)
	command.Dir, command.Stdin = dir, bytes.NewReader(input)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
}

func applyArgs(options *vet.Options, args []string) error {
	flags := flag.NewFlagSet("args", flag.ContinueOnError)
	flags.BoolVar(&options.All, "all", options.All, "")
	flags.StringVar(&options.Branch, "branch", "", "")
	flags.Func("allow", "", func(waiver string) error {
		options.Allow = append(options.Allow, waiver)
		return nil
	})
	flags.Func("policy-from", "", func(revision string) error {
		options.PolicyFromBase = revision == string(repograph.Base)
		return nil
	})
	flags.Func("root", "", func(root string) error {
		engine, dir, _ := strings.Cut(root, ":")
		options.Roots = append(options.Roots, controller.DeclaredRoot{Engine: repograph.Engine(engine), Path: dir})
		return nil
	})
	return flags.Parse(args)
}
