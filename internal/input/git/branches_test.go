package git_test

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
)

func branchOfWorkTree(t *testing.T, dir string, names ...string) error {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	files, err := repo.WorkTree(true)
	if err != nil {
		t.Fatal(err)
	}
	var branches []git.NewBranch
	for _, name := range names {
		branches = append(branches, git.NewBranch{
			Name: name, Message: name, Files: files.With(map[string][]byte{"edited": []byte(name + "\r\n")}),
			OnDisk: func(path string) bool { return path == "dépôt/new file" },
		})
	}
	parent, _ := repo.Resolve("HEAD")
	_, err = repo.CreateBranches(parent, branches)
	return err
}

func TestABranchHoldsWhatGitAddWouldStore(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		repo := gittest.New(t, "--object-format="+format)
		repo.Commit("first", gittest.Files{"edited": "a\n", "same": "b\n"})
		repo.Git("config", "core.autocrlf", "true")
		repo.Write(gittest.Files{"dépôt/new file": "c\r\n"})
		if err := branchOfWorkTree(t, repo.Dir, "one", "two"); err != nil {
			t.Fatal(err)
		}
		for revision, want := range map[string]string{"two:dépôt/new file": "2", "two:edited": "5", "two~1:same": "2"} {
			if got := repo.Git("cat-file", "-s", revision); got != want {
				t.Errorf("%s has %s bytes, want %s", revision, got, want)
			}
		}
		repo.Git("fsck", "--strict")
	}
}

func TestBranchesAreCreatedAllOrNone(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit("first", gittest.Files{"edited": "a\n"})
	repo.Git("branch", "two")
	if err := branchOfWorkTree(t, repo.Dir, "one", "two"); err == nil {
		t.Error("it took the name of a branch that exists")
	}
	if got := repo.Git("for-each-ref", "--format=%(refname:short) %(objectname)"); got != "main "+first+"\ntwo "+first {
		t.Errorf("the branches are now:\n%s", got)
	}
}
