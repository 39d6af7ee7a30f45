package cli

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
)

// The chart makes an Application for the directory that a values file of the repository names.
func TestARemoteChartAsARoot(t *testing.T) {
	const own = "https://git.example.com/acme/cluster.git"
	server := remotetest.Serve(t, remotetest.Repository(remotetest.Chart{Name: "apps", Version: "1.0.0", Files: fileSet{
		"templates/app.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: db, namespace: argocd}, spec: {project: default, " +
			"source: {repoURL: '{{ .Values.url }}', path: '{{ .Values.path }}'}, destination: {name: in-cluster, namespace: default}}}",
	}}))
	u := newUpgrade(t, asIs, fileSet{
		".gitopsvet.yaml": "repos: ['" + own + "']\nroots: [{engine: argo, repoURL: '" + server + "', chart: apps, version: 1.0.0, " +
			"values: {url: '" + own + "'}, valueFiles: [install/apps.yaml]}]",
		"install/apps.yaml":      "path: db/VERSION",
		"db/1.0.0/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}}",
	})
	u.says(u.fetching(1, nil), "fetched chart "+server+"/apps 1.0.0", "Application argocd/db will fail", "db/2.0.0 does not exist")
}
