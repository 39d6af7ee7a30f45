package linttest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
	"mvdan.cc/sh/v3/shell"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// files maps paths to contents.
type files = map[string]string

// testCase is a repository's history and what a check of it must give.
type testCase struct {
	past, base, head, fixed files
	args, trailers, gaps    []string
	// proofs holds what fetch said of each source that does not exist.
	proofs        map[string]string
	wants, nevers []pattern
	// quiet forbids unwanted warnings, and exact any unwanted finding of the rule under test.
	quiet, exact bool
}

func newCase() *testCase {
	return &testCase{past: files{}, base: files{}, head: files{}, fixed: files{}}
}

var (
	directive   = regexp.MustCompile(`(?m)^([a-z]+): *(.*)$`)
	wantComment = regexp.MustCompile(`[ \t]*(?:#|<!--) want (?:(error|warning|note) )?([a-z-]+) ("(?:[^"\\]|\\.)*")(?: -->)?`)
)

func parseCase(data []byte) (*testCase, error) {
	archive, c := txtar.Parse(data), newCase()
	c.proofs = proofsIn(string(archive.Comment))
	for _, found := range directive.FindAllStringSubmatch(string(archive.Comment), -1) {
		if err := c.addDirective(found[1], found[2]); err != nil {
			return nil, err
		}
	}
	for _, file := range archive.Files {
		folder, path, _ := strings.Cut(file.Name, "/")
		trees := map[string][]files{"past": {c.past}, "base": {c.base}, "head": {c.head}, "both": {c.base, c.head}, "fixed": {c.fixed}}[folder]
		if trees == nil {
			return nil, fmt.Errorf("%s is not under base/, head/, both/, past/ or fixed/", file.Name)
		}
		text, err := c.takeWants(path, string(file.Data))
		if err != nil {
			return nil, err
		}
		for _, tree := range trees {
			tree[path] = text
		}
	}
	if len(c.wants)+len(c.nevers)+len(c.gaps) == 0 && !c.quiet {
		return nil, errors.New("it expects nothing: a silent case needs a line such as `never: RULE`")
	}
	return c, nil
}

func (c *testCase) addDirective(key, value string) error {
	switch key {
	case "want":
		severity, rest, _ := strings.Cut(value, " ")
		c.wants = append(c.wants, parsePattern(severity, rest))
	case "never":
		c.nevers = append(c.nevers, parsePattern("", value))
	case "quiet":
		c.quiet = true
	case "gap":
		c.gaps = append(c.gaps, value)
	case "trailer":
		c.trailers = append(c.trailers, value)
	case "root":
		return c.addRoot(repograph.Engine(value))
	case "args":
		args, err := shell.Fields(value, func(string) string { return "" })
		c.args = append(c.args, args...)
		return err
	case "observed": // what a real controller did with these files
	default:
		return fmt.Errorf("unknown directive %q", key)
	}
	return nil
}

// takeWants removes the want comments from a file, since rules read comments.
func (c *testCase) takeWants(path, text string) (string, error) {
	for i, line := range strings.Split(text, "\n") {
		for _, found := range wantComment.FindAllStringSubmatch(line, -1) {
			words, err := regexp.Compile(strings.ReplaceAll(found[3][1:len(found[3])-1], `\"`, `"`))
			if err != nil {
				return "", fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
			c.wants, c.exact = append(c.wants, pattern{severity: found[1], rule: found[2], path: path, line: i + 1, words: words}), true
		}
	}
	return wantComment.ReplaceAllString(text, ""), nil
}

// parsePattern reads RULE [SUBJECT] [@PATH[:LINE]].
func parsePattern(severity, text string) pattern {
	words, place, _ := strings.Cut(text, " @")
	rule, subject, _ := strings.Cut(words, " ")
	path, line, _ := strings.Cut(place, ":")
	number, _ := strconv.Atoi(line)
	return pattern{severity: severity, rule: rule, subject: subject, path: path, line: number}
}

const remoteURL = "https://git.example.com/acme/cluster.git"

var roots = map[repograph.Engine]files{
	repograph.Flux: {"clusters/prod/flux-system/gotk-sync.yaml": `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "` + remoteURL + `", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 10m, path: ./clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`},
	repograph.ArgoCD: {"bootstrap/root.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: root, namespace: argocd}
spec:
  project: default
  source: {repoURL: "` + remoteURL + `", targetRevision: main, path: clusters/prod}
  destination: {server: "https://kubernetes.default.svc", namespace: argocd}
  syncPolicy: {automated: {prune: true, allowEmpty: true}}
`, "clusters/prod/.gitkeep": ""},
}

func (c *testCase) addRoot(engine repograph.Engine) error {
	if roots[engine] == nil {
		return fmt.Errorf("unknown root %q: use flux or argo", engine)
	}
	maps.Copy(c.base, roots[engine])
	maps.Copy(c.head, roots[engine])
	return nil
}
