package cli

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/output/forge/forgetest"
)

func TestTheCommentFollowsTheVerdict(t *testing.T) {
	const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: default}\ndata: {version: VERSION}\n"
	u := newUpgrade(t, strings.NewReplacer(), fileSet{
		"clusters/prod/web.yaml": fluxKustomization("web", "./web", "flux-system"),
		"web/kustomization.yaml": "resources: [settings.yaml]\n", "web/settings.yaml": settings,
	})
	server := forgetest.New(t, "gitea")
	for _, step := range []struct {
		name, file, text string
		code             int
		// starts is the start of the comment afterwards, or empty if there must be none.
		starts string
	}{
		{"a check that can't run starts no comment", ".gitopsvet.yaml", "rules: [", 2, ""},
		{"nor does a change that passes", ".gitopsvet.yaml", "", 0, ""},
		{"a change to its own check gets one", ".gitopsvet.yaml", "exclude: [old]", 0, "## No findings. It edits"},
		{"which is resolved", ".gitopsvet.yaml", "", 0, "**Resolved.**"},
		{"until the check can't run", ".gitopsvet.yaml", "rules: [", 2, "## Not checked"},
		{"and is resolved again", ".gitopsvet.yaml", "", 0, "**Resolved.**"},
		{"until a part is not seen", "web/kustomization.yaml", "resources: [settings.yaml, 'https://git.example.org/a/b//c?ref=v1']", 0, "## Not fully checked"},
	} {
		u.write("head/"+step.file, step.text)
		cmd := u.command("comment", "--pull-request", server.Page)
		cmd.Env = append(cmd.Env, "GITOPSVET_TOKEN="+forgetest.Token)
		output, err := cmd.CombinedOutput()
		if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) || cmd.ProcessState.ExitCode() != step.code {
			t.Fatalf("%s: %v\n%s", step.name, err, output)
		}
		body := ""
		if len(server.Comments) > 0 {
			_, body, _ = strings.Cut(server.Comments[0].Body, "\n")
		}
		if !strings.HasPrefix(body, step.starts) || (body == "") != (step.starts == "") {
			t.Fatalf("%s: the comment is %q, after\n%s", step.name, body, output)
		}
	}
}
