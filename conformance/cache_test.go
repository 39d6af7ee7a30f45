package conformance_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gitopsvet/gitopsvet/conformance"
	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

func TestTheCacheChangesNoAnswerToADrawnChange(t *testing.T) {
	seeds := 30
	if testing.Short() {
		seeds = 3
	}
	binary, home := must(conformance.Build(t.Context(), "..", t.TempDir()))(t), t.TempDir()
	for _, controller := range []scenario.Controller{scenario.ArgoCD, scenario.Flux} {
		for seed := 1; seed <= seeds; seed++ {
			t.Run(fmt.Sprint(controller, "-", seed), func(t *testing.T) {
				t.Parallel()
				repo := filepath.Join(t.TempDir(), "repo")
				must(draw.Draw(controller, seed).Import(t.Context(), repo))(t)
				run := func(args ...string) string {
					cmd := exec.CommandContext(t.Context(), binary, append(args, "--format", "json", "--base", "HEAD~1")...)
					cmd.Dir, cmd.Env = repo, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GITOPSVET_CACHE=" + home}
					out, err := cmd.Output()
					if len(out) == 0 {
						t.Fatalf("%v printed nothing: %v", args, err)
					}
					return string(out)
				}
				run("check", "--head", "HEAD~1", "--all")
				for _, command := range []string{"check", "plan", "diff"} {
					if cold, warm := run(command, "--head", "HEAD", "--no-cache"), run(command, "--head", "HEAD"); cold != warm {
						t.Errorf("%s gives, with no cache:\n%s\nand with base cached:\n%s", command, cold, warm)
					}
				}
			})
		}
	}
}
