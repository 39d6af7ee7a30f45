package controller

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

func TestAsInstalled(t *testing.T) {
	for written, isUnknown := range map[string]bool{
		"kind: Application, repoURL: '${REPO}'": true, "kind: Application, repoURL: '<your fork>'": true,
		"kind: Application, path: 'envs/{{ env }}'": true, "kind: ApplicationSet, path: 'envs/{{ env }}'": false,
		"kind: Application, value: '${ARGOCD_APP_NAME}'": false, "kind: Application, host: '$${LATER}'": false,
		"kind: Application, command: 'cd ${HOME}'": false, "kind: Application, title: '<none>'": false,
	} {
		documents, _ := manifest.Parse([]byte("{apiVersion: argoproj.io/v1alpha1, " + written + "}"))
		if got := AsInstalled(documents[0]).JSON; unknown.In(got) != isUnknown {
			t.Errorf("%s becomes %s", written, got)
		}
	}
}

func TestAsInstalledLeavesASchemaAlone(t *testing.T) {
	documents, _ := manifest.Parse([]byte("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, example: '${NAME}'}"))
	if got := AsInstalled(documents[0]).JSON; unknown.In(got) {
		t.Errorf("it becomes %s", got)
	}
}
