//go:build unix

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// shape is a repository that grows by one app at a time. NAME stands for the app.
type shape struct {
	name         string
	root, perApp map[string]string
}

const (
	deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec: {containers: [{name: app, image: "example.com/NAME:1"}]}
`
	claim = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`
	kustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME, namespace: flux-system}
spec: {interval: 1h, path: ./apps/NAME, targetNamespace: NAME, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`
	application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: NAME, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/acme/cluster.git", path: apps/NAME}
  destination: {server: "https://kubernetes.default.svc", namespace: NAME}
  syncPolicy: {automated: {prune: true}}
`
	resources = "resources: [deployment.yaml, claim.yaml]\n"
)

var shapes = []shape{
	{name: "Kustomizations", perApp: map[string]string{
		"clusters/prod/NAME.yaml": kustomization, "apps/NAME/kustomization.yaml": resources,
		"apps/NAME/deployment.yaml": deployment, "apps/NAME/claim.yaml": claim,
	}},
	{name: "Applications", root: map[string]string{"root.yaml": strings.ReplaceAll(application, "NAME", "root")}, perApp: map[string]string{
		"apps/root/NAME.yaml": application, "apps/NAME/kustomization.yaml": resources,
		"apps/NAME/deployment.yaml": deployment, "apps/NAME/claim.yaml": claim,
	}},
}

// generated writes a shape at two sizes, each as a base and a head with one app more.
func generated(s shape, scratch string) ([]work, error) {
	var group []work
	for _, size := range []int{500, 5000} {
		name := fmt.Sprint(size, " ", s.name)
		dir := filepath.Join(scratch, name)
		for side, apps := range map[string]int{"base": size - 1, "head": size} {
			if err := s.write(filepath.Join(dir, side), apps); err != nil {
				return nil, err
			}
		}
		group = append(group, work{name: name, dir: dir, cache: dir, command: always(*binary, "--no-cache", "--base-dir", "base", "head")})
	}
	return group, nil
}

func (s shape) write(dir string, apps int) error {
	files := map[string]string{}
	maps.Copy(files, s.root)
	for i := range apps {
		app := strings.NewReplacer("NAME", fmt.Sprint("app-", i))
		for name, text := range s.perApp {
			files[app.Replace(name)] = app.Replace(text)
		}
	}
	return writeFiles(dir, files)
}

// generatedClusters writes 5 and 50 clusters of 20 apps each, with a change to one file of one cluster. Base is cached.
func generatedClusters(scratch string) ([]work, error) {
	var group []work
	for _, clusters := range []int{5, 50} {
		dir, files := filepath.Join(scratch, fmt.Sprint(clusters, " clusters")), map[string]string{}
		for i := range clusters * 20 {
			app := strings.NewReplacer("NAME", fmt.Sprint("app-", i), "clusters/prod", fmt.Sprint("clusters/c", i%clusters))
			for name, text := range shapes[0].perApp {
				files[app.Replace(name)] = app.Replace(text)
			}
		}
		if err := writeFiles(filepath.Join(dir, "base"), files); err != nil {
			return nil, err
		}
		const edited = "apps/app-0/deployment.yaml"
		files[edited] = strings.Replace(files[edited], ":1", ":2", 1)
		if err := writeFiles(filepath.Join(dir, "head"), files); err != nil {
			return nil, err
		}
		cache := filepath.Join(dir, "cache")
		warmUp := work{dir: dir, cache: cache, command: always(*binary, "--fail-on", "never", "--all", "base")}
		group = append(group, work{
			name: fmt.Sprint(clusters, " clusters, base cached"), dir: dir, cache: cache, command: always(*binary, "--base-dir", "base", "head"),
			prepare: warmUp.fromEmptyCache,
		})
	}
	return group, nil
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
