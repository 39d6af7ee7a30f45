package split_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/internal/output/steps"
	"github.com/gitopsvet/gitopsvet/internal/split"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules"
)

var update = flag.Bool("update", false, "rewrite the file want in each case")

// A case has its files under base/, head/ and both/. The file want holds what split prints, and how each
// step differs from base or, if it has the change, from head. The comment is the commit message of head.
func eachCase(t *testing.T, test func(t *testing.T, name string, archive *txtar.Archive)) {
	t.Helper()
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("there are no cases")
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			test(t, name, archive)
		})
	}
}

// commit makes a repository with a commit for base and one for head. Saved is how an editor stores a file.
func commit(t *testing.T, archive *txtar.Archive, saved func(string) string) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	repo.Git("remote", "add", "origin", "https://git.example.com/acme/cluster.git")
	for _, side := range []string{"base", "head"} {
		files := gittest.Files{}
		for _, file := range archive.Files {
			if folder, name, _ := strings.Cut(file.Name, "/"); folder == side || folder == "both" {
				files[name] = saved(string(file.Data))
			}
		}
		repo.Git("rm", "-rq", "--ignore-unmatch", ".")
		repo.Commit(string(archive.Comment), files)
	}
	return repo
}

func open(t *testing.T, repo *gittest.Repo, base, head string) *vet.Session {
	t.Helper()
	session, err := vet.Open(t.Context(), vet.Options{Request: revisions.Request{Dir: repo.Dir, Base: base, Head: head}, Rules: rules.All()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

var patchHeader = regexp.MustCompile(`(?m)^(--- |\+\+\+ |@@ | ).*\n`)

// show returns a plan as a case spells it.
func show(t *testing.T, session *vet.Session) (*split.Plan, string) {
	t.Helper()
	plan, _, err := session.Split(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := (steps.Page{Plan: plan}).WriteText(&out, false); err != nil || len(plan.Blockers) > 0 {
		return plan, out.String()
	}
	for i, step := range plan.Steps {
		from := map[bool]*tree.Tree{false: session.Pair.Base, true: session.Pair.Head}[step.HasChange]
		files, err := fix.Differences(from, step.Files)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&out, "\nStep %d, against %s:\n", i+1, map[bool]string{false: "base", true: "head"}[step.HasChange])
		for _, file := range files {
			patch, err := file.Patch()
			if err != nil {
				t.Fatal(err)
			}
			if file.OldMode == "" {
				patch = "restores " + file.Path + "\n"
			}
			out.WriteString(strings.Replace(patchHeader.ReplaceAllString(patch, ""), "diff --git a/"+file.Path+" b/", "edits ", 1))
		}
	}
	return plan, out.String()
}

func TestPlans(t *testing.T) {
	eachCase(t, func(t *testing.T, name string, archive *txtar.Archive) {
		t.Helper()
		repo := commit(t, archive, func(text string) string { return text })
		session := open(t, repo, "HEAD~1", "HEAD")
		plan, got := show(t, session)
		want := &archive.Files[slices.IndexFunc(archive.Files, func(file txtar.File) bool { return file.Name == "want" })]
		if *update {
			want.Data = []byte(got)
			if err := os.WriteFile(name, txtar.Format(archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(want.Data), got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		hasSteps := len(plan.Steps) > 0 && len(plan.Blockers) == 0
		if isOffered(t, session) != hasSteps {
			t.Errorf("check must offer split exactly where it makes steps, and it makes %d", len(plan.Steps))
		}
		if hasSteps {
			checkCommits(t, repo, session, plan)
		}
	})
}

func isOffered(t *testing.T, session *vet.Session) bool {
	t.Helper()
	result, change, err := session.Check(t.Context())
	if err == nil {
		err = session.OfferSplit(t.Context(), result, change)
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(fmt.Sprint(result.Findings), "`gitopsvet split`")
}

// checkCommits commits the steps, and checks each afresh.
func checkCommits(t *testing.T, repo *gittest.Repo, session *vet.Session, plan *split.Plan) {
	t.Helper()
	var branches []git.NewBranch
	for i, step := range plan.Steps {
		if isLast := i == len(plan.Steps)-1; isLast != (len(step.Confirm) == 0) {
			t.Errorf("step %d has %d commands to confirm it", i+1, len(step.Confirm))
		}
		branches = append(branches, git.NewBranch{
			Name: fmt.Sprint("step-", i), Message: step.Message, Files: step.Files, OnDisk: func(string) bool { return false },
		})
	}
	commits, err := session.Pair.Git.CreateBranches(session.Pair.BaseCommit, branches)
	if err != nil {
		t.Fatal(err)
	}
	for i, id := range commits {
		result, _, err := open(t, repo, id+"~1", id).Check(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if result.Has(lint.Error) {
			t.Errorf("step %d: %s", i+1, result.Findings[0].Message)
		}
	}
}

func TestFilesAsWindowsSavesThemGetTheSameSteps(t *testing.T) {
	eachCase(t, func(t *testing.T, _ string, archive *txtar.Archive) {
		t.Helper()
		repo := commit(t, archive, func(text string) string {
			if strings.HasPrefix(text, "#!") {
				return text
			}
			return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		})
		plan, got := show(t, open(t, repo, "HEAD~1", "HEAD"))
		want := archive.Files[slices.IndexFunc(archive.Files, func(file txtar.File) bool { return file.Name == "want" })]
		if diff := cmp.Diff(string(want.Data), strings.NewReplacer("\r", "", "\ufeff", "").Replace(got)); diff != "" && !*update {
			t.Errorf("(-want +got):\n%s", diff)
		}
		for _, step := range plan.Steps {
			for name, text := range gittest.Read(step.Files) {
				isIntact := strings.HasPrefix(text, "\ufeff") && strings.Count(text, "\n") == strings.Count(text, "\r\n")
				if !isIntact && !strings.HasPrefix(text, "#!") {
					t.Errorf("%s: %q", name, text)
				}
			}
		}
	})
}
