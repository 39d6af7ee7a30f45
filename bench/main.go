//go:build unix

// Command bench measures gitopsvet against a peer, another build and itself. See docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

var (
	binary  = flag.String("gitopsvet", "gitopsvet", "the program to measure")
	other   = flag.String("other", "", "another build, to compare with on each CLONE@COMMIT argument")
	homeOps = flag.String("home-ops", "", "a checkout of onedr0p/home-ops; needs flux on the PATH")
	scale   = flag.Bool("scale", false, "measure generated repositories")
	rounds  = flag.Int("rounds", 5, "how often each command runs; for CLONE@COMMIT, the rounds are the commits up to that one")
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
	groups, err := plan(scratch)
	if err != nil {
		return err
	}
	fmt.Println("| Work | Wall s | CPU s | Peak MB | Wall, against the first of its group |\n|---|---|---|---|---|")
	for _, group := range groups {
		if err := compare(group); err != nil {
			return err
		}
	}
	return nil
}

// plan returns the groups of commands that the flags and arguments ask for.
func plan(scratch string) ([][]work, error) {
	var groups [][]work
	cache := filepath.Join(scratch, "cache")
	if *homeOps != "" {
		last := check{program: *binary, dir: *homeOps, cache: cache, head: func(int) string { return "HEAD" }}
		groups = append(groups, []work{peer(*homeOps), last.cold("home-ops"), last.cached("home-ops")})
	}
	for _, arg := range flag.Args() {
		dir, commit, ok := strings.Cut(arg, "@")
		if !ok {
			return nil, errors.New("an argument is CLONE@COMMIT")
		}
		head := func(round int) string { return fmt.Sprint(commit, "~", *rounds-1-round) }
		name, ours := filepath.Base(dir), check{*binary, dir, cache, head}
		if *other == "" {
			groups = append(groups, []work{ours.cold(name), ours.cached(name)})
			continue
		}
		theirs := check{*other, dir, cache + "-other", head}
		groups = append(groups,
			[]work{theirs.cold(name + ", other build"), ours.cold(name)},
			[]work{theirs.cached(name + ", other build"), ours.cached(name)})
	}
	if !*scale {
		return groups, nil
	}
	for _, shape := range shapes {
		group, err := generated(shape, scratch)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	group, err := generatedClusters(scratch)
	return append(groups, group), err
}

func peer(dir string) work {
	return work{name: "home-ops, `flux build` of one revision", dir: dir, command: always(
		"flux", "build", "ks", "cluster-apps", "-n", "flux-system", "--dry-run", "--recursive", "--path", "kubernetes/apps",
		"--kustomization-file", "kubernetes/flux/cluster/ks.yaml", "--local-sources", "GitRepository/flux-system/flux-system=.",
	)}
}

// check is a build of gitopsvet that checks one commit of a repository in each round.
type check struct {
	program, dir, cache string
	head                func(round int) string
}

func (c check) command(base, head string, flags ...string) []string {
	return append([]string{c.program, "--fail-on", "never", "--base", base, "--head", head}, flags...)
}

func (c check) cold(name string) work {
	return work{name: name + ", no cache", dir: c.dir, cache: c.cache, command: func(round int) []string {
		return c.command(c.head(round)+"~1", c.head(round), "--no-cache")
	}}
}

// cached starts each round from a cache that holds the whole of base, and nothing of head.
func (c check) cached(name string) work {
	return work{
		name: name + ", base cached", dir: c.dir, cache: c.cache,
		command: func(round int) []string { return c.command(c.head(round)+"~1", c.head(round)) },
		prepare: func(round int) error {
			base := c.head(round) + "~1"
			warmUp := work{dir: c.dir, cache: c.cache, command: always(c.command(base, base, "--all")...)}
			if round == 0 || c.head(round) == c.head(round-1) {
				return warmUp.fromEmptyCache(round)
			}
			_, err := warmUp.measure(round)
			return err
		},
	}
}
