//go:build unix

package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// controllerCRDs defines the kinds of Flux and Argo CD, with any fields.
func controllerCRDs() string {
	versions := map[string]string{"argoproj.io": "v1alpha1", "helm.toolkit.fluxcd.io": "v2"}
	var crds strings.Builder
	for _, kind := range append(append([]repograph.GroupKind{repograph.AppProject}, imports.RootKinds...), imports.SourceKinds...) {
		plural, version := strings.Replace(strings.ToLower(kind.Kind)+"s", "rys", "ries", 1), versions[kind.Group]
		if version == "" {
			version = "v1"
		}
		fmt.Fprintf(&crds, "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, "+
			"spec: {group: %[2]s, scope: Namespaced, names: {plural: %[1]s, kind: %[3]s}, versions: [{name: %[4]s, served: true, storage: true, "+
			"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}\n", plural, kind.Group, kind.Kind, version)
	}
	return crds.String()
}

// blockOfImportPage returns the code block of docs/import.md that holds a text.
func blockOfImportPage(t *testing.T, text string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(project, "docs/import.md"))
	check(t, err)
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("docs/import.md has no block with %q", text)
	return ""
}

// The reader logs in through a program on its PATH, as users of hosted clusters do.
const (
	kubeconfigTemplate = `{apiVersion: v1, kind: Config, current-context: "arn:aws:eks:eu-north-1:1:cluster/prod",
  clusters: [{name: a, cluster: {server: %q, certificate-authority: %q}}],
  users: [{name: admin, user: {token: %q}}, {name: tenant, user: {token: tenant-token}}, {name: expired, user: {token: old}},
    {name: reader, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: log-in, interactiveMode: Never}}}],
  contexts: [{name: "arn:aws:eks:eu-north-1:1:cluster/prod", context: {cluster: a, user: reader}}, {name: admin, context: {cluster: a, user: admin}},
    {name: tenant, context: {cluster: a, user: tenant}}, {name: expired, context: {cluster: a, user: expired}}]}`
	logIn = `#!/bin/sh
echo "logging in" >&2
cat <<END
{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "reader-token"}}
END`
)

func TestImportFromAnAPIServer(t *testing.T) {
	need(t, "kubectl")
	server, home, repo := startAPIServer(t), t.TempDir(), gittest.New(t)
	cluster, err := filepath.Abs(filepath.Join(project, "internal/importer/testdata/cluster.yaml"))
	check(t, err)
	for name, text := range map[string]string{
		"kubeconfig": fmt.Sprintf(kubeconfigTemplate, server.url, server.certificate, password), "log-in": logIn,
		"crds.yaml": controllerCRDs(), "role.yaml": blockOfImportPage(t, "kind: ClusterRole"),
	} {
		check(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o700))
	}
	repo.Git("remote", "add", "origin", "https://git.example.com/acme/cluster.git")
	repo.Commit("Start", map[string]string{"clusters/prod/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '${ZONE}', namespace: argocd}}"})
	sh := newShell(t, repo.Dir).with("HOME="+home, "KUBECONFIG="+filepath.Join(home, "kubeconfig"))
	run := func(script string, code int, texts ...string) {
		t.Helper()
		if out := sh.run("PATH=$PATH:$HOME\n"+script, code, texts...); strings.Contains(out, "MARKER") {
			t.Errorf("%s printed a credential:\n%s", script, out)
		}
	}
	sh.run(`admin() { kubectl --context admin "$@"; }
		admin create -f ~/crds.yaml -f ~/role.yaml && admin wait --for condition=Established crd --all
		admin apply -f `+cluster+` && admin wait --for condition=Established crd --all
		admin create clusterrolebinding reader --clusterrole gitopsvet-import --user reader
		admin create rolebinding tenant --clusterrole gitopsvet-import --user tenant -n argocd`, 0)
	const file = ".gitopsvet/clusters/prod.yaml"

	run("kubectl auth can-i create configmaps", 1, "no")
	run("gitopsvet import && cat "+file, 0, "logging in", "Wrote "+file, "roots: 3", "Kubernetes 1.", "Flux 2.7", "name: north", "example.com/v1 Widget")
	run("git add . && git commit -qm Import && gitopsvet import && git diff --exit-code", 0, "is up to date")
	run("gitopsvet render Kustomization/flux-system/flux-system", 0, "name: north")
	run("rm "+file+"\n"+blockOfImportPage(t, "--from -")+"git diff --exit-code", 0, "Wrote "+file)

	run("gitopsvet import --context tenant && cat .gitopsvet/clusters/tenant.yaml", 0, "may not list", "Secret", "roots: 1", "name: north", "namespaced: [Widget]")
	run("gitopsvet import --context expired --name prod", 2, "refuses its credentials")
	closed := strings.Replace(fmt.Sprintf(kubeconfigTemplate, "URL", server.certificate, password), "URL", fmt.Sprint("https://127.0.0.1:", freePort(t)), 1)
	check(t, os.WriteFile(filepath.Join(home, "closed"), []byte(closed), 0o600))
	run("gitopsvet import --kubeconfig ~/closed", 2, "connection refused")
	run("git diff --exit-code && ! grep -r MARKER . ~/.cache/gitopsvet", 0)
}
