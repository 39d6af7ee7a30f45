//go:build unix

package integration_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var screenshot = flag.String("screenshot", "", "have chromium save pictures of the pull request's page in this `directory`")

const (
	password = "only-for-this-test"
	nobody   = 65534
	appINI   = `WORK_PATH = %[1]s
RUN_USER = %[3]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
`
)

// gitea is a server on loopback with the users alice, who is an administrator, and gitopsvet.
type gitea struct {
	t    *testing.T
	host string
}

func startGitea(t *testing.T) gitea {
	t.Helper()
	program := need(t, "gitea")
	home, account, credential := giteaHome(t)
	port := freePort(t)
	config := filepath.Join(home, "app.ini")
	check(t, os.WriteFile(config, fmt.Appendf(nil, appINI, home, port, account), 0o666))
	if credential != nil {
		check(t, os.Chown(config, nobody, nobody))
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--config", config}, args...)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "USER=" + account, "PATH=" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
		return cmd
	}
	user := func(name string) string {
		return fmt.Sprintf("admin user create --username %s --email %[1]s@example.com --password %s --must-change-password=false", name, password)
	}
	for _, step := range []string{"migrate", user("alice") + " --admin", user("gitopsvet")} {
		if out, err := command(strings.Fields(step)...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", step, err, out)
		}
	}
	web := command("web")
	check(t, web.Start())
	t.Cleanup(func() { _ = web.Wait() })
	g := gitea{t, fmt.Sprintf("127.0.0.1:%d", port)}
	for deadline := time.Now().Add(2 * time.Minute); g.try("alice", "GET /version", "", nil) != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("Gitea does not answer")
		}
	}
	return g
}

// giteaHome returns a directory and the account that owns it. Gitea refuses to run as root.
func giteaHome(t *testing.T) (home, account string, credential *syscall.Credential) {
	t.Helper()
	home = t.TempDir()
	if os.Geteuid() != 0 {
		return home, os.Getenv("USER"), nil
	}
	check(t, os.Chmod(filepath.Dir(home), 0o755))
	check(t, os.Chown(home, nobody, nobody))
	return home, "nobody", &syscall.Credential{Uid: nobody, Gid: nobody}
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try calls a route of the API, such as "GET /version".
func (g gitea) try(user, route, body string, reply any) error {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(g.t.Context(), method, "http://"+g.host+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth(user, password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", route, response.Status)
	}
	if reply == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

func (g gitea) token(name, scopes string) string {
	g.t.Helper()
	var token struct{ SHA1 string }
	check(g.t, g.try("gitopsvet", "POST /users/gitopsvet/tokens", fmt.Sprintf(`{"name": %q, "scopes": [%s]}`, name, scopes), &token))
	return "GITEA_TOKEN=" + token.SHA1
}

type giteaComment struct {
	ID   int
	Body string
	User struct{ Login string }
}

// onlyComment returns the one comment that gitopsvet has on the pull request.
func (g gitea) onlyComment() giteaComment {
	g.t.Helper()
	var all, own []giteaComment
	check(g.t, g.try("alice", "GET /repos/alice/cluster/issues/1/comments", "", &all))
	for _, comment := range all {
		if comment.User.Login == "gitopsvet" {
			own = append(own, comment)
		}
	}
	if len(own) != 1 {
		g.t.Fatalf("comments: %+v", all)
	}
	return own[0]
}

func TestReviewOnGitea(t *testing.T) {
	g := startGitea(t)
	author := newShell(t, oneStepMove(t).Dir)
	check(t, g.try("alice", "POST /user/repos", `{"name": "cluster", "default_branch": "main"}`, nil))
	remote := fmt.Sprintf("http://alice:%s@%s/alice/cluster.git", password, g.host)
	author.run("git remote add origin "+remote+"; git push origin main move", 0)
	// Gitea learns of pushed branches a moment later.
	const pull = `{"base": "main", "head": "move", "title": "Move InfluxDB out of legacy"}`
	for tries := 0; g.try("alice", "POST /repos/alice/cluster/pulls", pull, nil) != nil; tries++ {
		if time.Sleep(200 * time.Millisecond); tries == 100 {
			t.Fatal("the pull request can't be opened")
		}
	}

	// The job's variables are those of Gitea Actions.
	job := newShell(t, t.TempDir()).with("CI=true", "GITHUB_ACTIONS=true", "GITEA_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request",
		"GITHUB_BASE_REF=main", "GITHUB_REF=refs/pull/1/head", "GITHUB_REPOSITORY=alice/cluster", "GITHUB_SERVER_URL=http://"+g.host)
	job.run("git clone --branch move "+remote+" .", 0)
	job.with(g.token("reader", `"read:issue"`)).run("gitopsvet comment", 1, "403", "write:issue", "### Blocking")
	job = job.with(g.token("bot", `"write:issue", "read:user"`))
	job.run("gitopsvet comment", 1, "posted a comment")
	blocking := g.onlyComment()
	if !strings.Contains(blocking.Body, "### Blocking") || !strings.Contains(blocking.Body, "unsafe-move") {
		t.Errorf("the comment does not block the move:\n%s", blocking.Body)
	}
	g.photograph("blocking")
	job.run("gitopsvet comment", 1, "up to date")

	// The remedy is to merge the guards alone first.
	author.run(`patch=$(gitopsvet fix --guard-patch); git reset --hard origin/main; git apply <<<"$patch"; git commit -am Guard; git push --force origin move`, 0)
	job.run("git fetch origin; git reset --hard origin/move", 0)
	job.with(g.token("narrow", `"write:issue"`)).run("gitopsvet comment", 0, "resolved")
	if resolved := g.onlyComment(); resolved.ID != blocking.ID || !strings.Contains(resolved.Body, "Resolved") || strings.Contains(resolved.Body, "Blocking") {
		t.Errorf("comment %d became comment %d:\n%s", blocking.ID, resolved.ID, resolved.Body)
	}

	// A bump of a chart that is not downloaded is no pass. It gets its diff, and a second job keeps a comment of its own, however large the diff.
	author.run(`git reset --hard origin/main; sed -i.old 's/1\.4\.0/1.5.0/' $(git grep -l 1.4.0); git commit -am Bump; git push --force origin move`, 0)
	job.run("git fetch origin; git reset --hard origin/move; gitopsvet comment", 0, "updated")
	if bump := g.onlyComment().Body; !strings.Contains(bump, "1.5.0") || !strings.Contains(bump, "Not fully checked") {
		t.Errorf("the comment lacks the verdict or the new version:\n%s", bump)
	}
	g.photograph("bump")
	author.run(`for i in 1 2 3 4 5 6; do
		printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: large-%s, namespace: flux-system}\ndata:\n  lines: |\n' $i
		seq -f "    line %g of the part $i of a very large file" 22000
	done >>kubernetes/clusters/home/legacy-influxdb.yaml; git commit -am Large; git push origin move`, 0)
	job.run("git pull origin move; gitopsvet comment --always --id large", 0, "posted a comment")
	var all []giteaComment
	if check(t, g.try("alice", "GET /repos/alice/cluster/issues/1/comments", "", &all)); len(all) != 2 || !strings.Contains(all[1].Body, "gitopsvet diff") {
		t.Errorf("there are %d comments, or the second does not say where the rest is", len(all))
	}
	g.photograph("large")
}

func (g gitea) photograph(name string) {
	if *screenshot == "" {
		return
	}
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--hide-scrollbars", "--window-size=1280,1800", "--user-data-dir=" + g.t.TempDir(), "--screenshot=" + filepath.Join(*screenshot, name+".png"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	check(g.t, exec.CommandContext(g.t.Context(), need(g.t, "chromium"), append(args, "http://"+g.host+"/alice/cluster/pulls/1")...).Run())
}
