//go:build unix

// Command bench measures gitopsvet against a peer and against itself. See docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

var (
	binary  = flag.String("gitopsvet", "gitopsvet", "the program to measure")
	homeOps = flag.String("home-ops", "", "a checkout of onedr0p/home-ops; needs flux on the PATH")
	sds     = flag.String("sds", "", "a clone of hmcts/sds-flux-config")
	scale   = flag.Bool("scale", false, "measure generated repositories")
	rounds  = flag.Int("rounds", 5, "how often each command runs")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scratch, err := os.MkdirTemp("", "gitopsvet-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var groups [][]work
	if *homeOps != "" {
		groups = append(groups, append([]work{peer(*homeOps)}, lastCommit("home-ops", *homeOps, scratch)...))
	}
	if *sds != "" {
		groups = append(groups, lastCommit("sds-flux-config", *sds, scratch))
	}
	for _, shape := range shapes {
		if !*scale {
			break
		}
		group, err := generated(shape, scratch)
		if err != nil {
			return err
		}
		groups = append(groups, group)
	}
	fmt.Println("| Work | Wall s | CPU s | Peak MB | Wall, against the first of its group |\n|---|---|---|---|---|")
	for _, group := range groups {
		if err := compare(group); err != nil {
			return err
		}
	}
	return nil
}

func peer(dir string) work {
	return work{name: "home-ops, `flux build` of one revision", dir: dir, command: []string{
		"flux", "build", "ks", "cluster-apps", "-n", "flux-system", "--dry-run", "--recursive", "--path", "kubernetes/apps",
		"--kustomization-file", "kubernetes/flux/cluster/ks.yaml", "--local-sources", "GitRepository/flux-system/flux-system=.",
	}}
}

// lastCommit checks a repository's last commit with no cache, and with one that holds only base.
func lastCommit(name, dir, scratch string) []work {
	check := []string{*binary, "--fail-on", "never", "--base", "HEAD~1", "--head"}
	filled, cache := filepath.Join(scratch, name+"-base"), filepath.Join(scratch, name)
	return []work{
		{name: name + ", no cache", dir: dir, cache: cache, command: append(check[:6:6], "HEAD", "--no-cache")},
		{name: name + ", base cached", dir: dir, cache: cache, command: append(check[:6:6], "HEAD"), prepare: func() error {
			if _, err := (work{dir: dir, cache: filled, command: append(check[:6:6], "HEAD~1")}).measure(); err != nil {
				return err
			}
			if err := os.RemoveAll(cache); err != nil {
				return err
			}
			return os.CopyFS(cache, os.DirFS(filled))
		}},
	}
}
