package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
)

var update = flag.Bool("update", false, "write what the examples print into the manual")

var (
	examplePart = regexp.MustCompile("(?ms)^<!-- example: (\\w+) -->$|^```(diff|console)\n(.*?)^```$")
	commitID    = regexp.MustCompile(`\b[0-9a-f]{10}\b`)
	link        = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```$")
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../*.md")
	docs, _ := filepath.Glob("../docs/*.md")
	pages := map[string]string{}
	for _, name := range slices.Concat(top, docs) {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// TestManualExamples runs the examples of the manual. On a page, <!-- example: NAME --> starts one in a new repository that has
// testdata/manual/NAME.txtar deployed. Each diff block after that is an edit, and each console block has commands and their output.
func TestManualExamples(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need a shell")
	}
	for name, page := range manual(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			var current *example
			fresh := examplePart.ReplaceAllStringFunc(page, func(part string) string {
				found := examplePart.FindStringSubmatch(part)
				fixture, language, body := found[1], found[2], found[3]
				switch {
				case fixture != "":
					current = newExample(t, fixture)
				case current == nil:
				case language == "diff":
					current.edit(body)
				default:
					printed := current.run(body)
					if printed != body && !*update {
						t.Errorf("the page shows:\n%s\nThe program prints this, which -update writes:\n%s", body, printed)
					}
					return "```console\n" + printed + "```"
				}
				return part
			})
			if *update && fresh != page {
				if err := os.WriteFile(name, []byte(fresh), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// example is a repository whose origin/main is deployed, on a branch of its own.
type example struct {
	*gittest.Repo
	t   *testing.T
	env []string
}

// newExample serves the files under served/CHART/VERSION at $CHARTS, and commits the others.
func newExample(t *testing.T, fixture string) *example {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "manual", fixture+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	var charts []remotetest.Chart
	deployed := gittest.Files{}
	for _, file := range archive.Files {
		parts := strings.SplitN(file.Name, "/", 4)
		if parts[0] != "served" {
			deployed[file.Name] = string(file.Data)
			continue
		}
		if len(charts) == 0 || charts[len(charts)-1].Name != parts[1] || charts[len(charts)-1].Version != parts[2] {
			charts = append(charts, remotetest.Chart{Name: parts[1], Version: parts[2], Files: map[string]string{}})
		}
		charts[len(charts)-1].Files[parts[3]] = string(file.Data)
	}
	server := remotetest.Serve(t, remotetest.Repository(charts...))
	for name, text := range deployed {
		deployed[name] = strings.ReplaceAll(text, "$CHARTS", server)
	}
	repo := gittest.New(t)
	repo.Git("remote", "add", "origin", "https://git.example.com/acme/cluster.git")
	repo.Git("update-ref", "refs/remotes/origin/main", repo.Commit("Deploy", deployed))
	repo.Git("switch", "-c", "topic")
	env := append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GITOPSVET_CACHE=" + t.TempDir()}, gittest.Env...)
	return &example{repo, t, env}
}

// edit applies a diff of one file, whose path is on the first line after "# ". With no old lines, it creates the file.
func (e *example) edit(diff string) {
	first, hunk, _ := strings.Cut(diff, "\n")
	var before, after strings.Builder
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	name := strings.TrimPrefix(first, "# ")
	old, _ := os.ReadFile(filepath.Join(e.Dir, name))
	if strings.Count(string(old), before.String()) != 1 {
		e.t.Fatalf("%s must have these lines once:\n%s", name, &before)
	}
	e.Write(gittest.Files{name: strings.Replace(string(old), before.String(), after.String(), 1)})
}

// run runs each line that starts with "$ ", and returns those lines with their output.
func (e *example) run(session string) string {
	var printed strings.Builder
	for line := range strings.Lines(session) {
		command, isCommand := strings.CutPrefix(line, "$ ")
		if !isCommand {
			continue
		}
		cmd := exec.CommandContext(e.t.Context(), "sh", "-c", command)
		cmd.Dir, cmd.Env = e.Dir, e.env
		out, err := cmd.CombinedOutput()
		if exit, failed := errors.AsType[*exec.ExitError](err); err != nil && (!failed || exit.ExitCode() > 1) {
			e.t.Fatalf("%s%v\n%s", line, err, out)
		}
		printed.WriteString(line + commitID.ReplaceAllStringFunc(string(out), e.stableID))
	}
	return printed.String()
}

// stableID stands in for the ID of a commit, which differs from run to run.
func (e *example) stableID(id string) string {
	if strings.HasPrefix(e.Git("rev-parse", "origin/main"), id) {
		return "1a2b3c4d5e"
	}
	return "6f7a8b9c0d"
}

func TestManualLinks(t *testing.T) {
	for name, page := range manual(t) {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			target, anchor := name, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(name), found[1])
			}
			_, err := os.Stat(target)
			text, _ := os.ReadFile(target) // a folder has no text
			isAnchor := func(title []string) bool {
				return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			}
			if err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), isAnchor) {
				t.Errorf("%s: %s leads nowhere", name, found[0])
			}
		}
	}
}

func TestTheFirstCommandOfTheReadme(t *testing.T) {
	command := regexp.MustCompile(`go run ./cmd/gitopsvet ([^#\n]*)`).FindStringSubmatch(manual(t)[filepath.Join("..", "README.md")])
	if command == nil {
		t.Fatal("the README has no command that runs the program")
	}
	t.Chdir("..")
	t.Setenv("GITOPSVET_CACHE", t.TempDir())
	var out strings.Builder
	if code := newApp(&out, &out).run(t.Context(), strings.Fields(command[1])); code != exitClean || !strings.Contains(out.String(), "[unsafe-move]") {
		t.Errorf("exit %d, with:\n%s", code, &out)
	}
}
