package kustomize

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

func TestGeneratorsThatDecrypt(t *testing.T) {
	const cipher = `"ENC[AES256_GCM,data:AA,type:str]"`
	for generator, want := range map[string]string{
		"kind: ksops\nfiles: [secret.yaml]":                                               "db/login password",
		"kind: ksops\nsecretFrom: [{metadata: {name: env}, envs: [secret.env]}]":          "db/env TOKEN",
		"kind: SopsSecretGenerator\ndisableNameSuffixHash: true\nfiles: [key=secret.env]": "db/own key",
		"kind: ksops\nfiles: [gone.yaml]":                                                 "generator.yaml: gone.yaml does not exist",
		"kind: ksops\nfiles: [whole.yaml]":                                                "whole.yaml is encrypted whole",
	} {
		build := Build(tree.NewView(tree.FromMap(map[string]string{
			"kustomization.yaml": "{namespace: db, generators: [generator.yaml]}",
			"generator.yaml":     "apiVersion: viaduct.ai/v1\nmetadata: {name: own}\n" + generator,
			"secret.yaml":        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: " + cipher + "}, sops: {mac: a}}",
			"whole.yaml":         "{kind: " + cipher + ", sops: {mac: a}}",
			"secret.env":         "#ENC[a]\nTOKEN=ENC[b]\nsops_mac=ENC[c]\n",
		}), nil), Spec{Dir: ".", RunsPlugins: true})
		var got []string
		for _, m := range manifest.RedactAll(build.Manifests) {
			got = slices.AppendSeq(append(got, m.Namespace+"/"+m.Name), maps.Keys(m.SecretValues))
		}
		if build.Failure != nil {
			got = append(got, build.Failure.Path+": "+build.Failure.Message)
		}
		for _, gap := range build.Gaps {
			got = append(got, gap.Reason)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngives %q, want %s", generator, got, want)
		}
	}
}

func TestASchemaComesBackAsItWas(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a.example.com\nspec:\n  versions:\n  - schema:\n" +
		"      openAPIV3Schema:\n        description: |-\n          one\n\n          two\n        type: object\n    name: v1\n"
	written, _ := manifest.Parse([]byte(crd))
	for patches, want := range map[string]string{
		"[]": string(written[0].JSON),
		`[{target: {name: a.example.com}, patch: '- {op: replace, path: /spec/versions/0/schema/openAPIV3Schema/type, value: string}'}]`: strings.Replace(string(written[0].JSON), `"object"`, `"string"`, 1),
	} {
		files := tree.FromMap(map[string]string{"kustomization.yaml": "resources: [crd.yaml]\npatches: " + patches, "crd.yaml": crd})
		if build := Build(tree.NewView(files, nil), Spec{Dir: "."}); len(build.Manifests) != 1 || string(build.Manifests[0].JSON) != want {
			t.Errorf("with the patches %s: %+v", patches, build)
		}
	}
	if slim := string(withoutSchemas([]byte(crd))); strings.Contains(slim, "two") || strings.Count(slim, "\n") != strings.Count(crd, "\n") {
		t.Errorf("the slim file is:\n%s", slim)
	}
}
