package discover

import (
	"path"
	"regexp"
	"strings"
)

var (
	// skippedAnywhere names directories whose manifests nobody applies.
	skippedAnywhere = regexp.MustCompile(`^[._]?(archived?|archives|attic|legacy|deprecated|old|disabled|unused|retired|graveyard|` +
		`testdata|test-data|fixtures?|examples?|samples?|templates?|scaffold|skeleton|vendor|node_modules)$`)
	// skippedAtTop names those that may as well be an app or a cluster when they lie deeper.
	skippedAtTop = regexp.MustCompile(`^[._]?(backups?|docs?|tests|e2e|hack)$|^\.git(hub|lab|ea)$`)
	experimental = regexp.MustCompile(`^[._]?(demos?|sandbox|playground|poc|experiments?|experimental|scratch|wip|drafts?|tests|e2e|docs|hack)$`)
	// holdsClusters names directories whose subdirectories are environments, whatever they are called.
	holdsClusters = regexp.MustCompile(`^(clusters?|envs?|environments?|overlays|stages)$`)
)

// SkippedDirectory returns the directory that puts a file among archives, examples or fixtures, or "".
func SkippedDirectory(file string) string {
	return firstDirectory(file, func(depth int, name, _ string) bool {
		return skippedAnywhere.MatchString(name) || depth == 0 && skippedAtTop.MatchString(name)
	})
}

// experimentalDirectory returns the directory whose name suggests that a file is only tried out, or "".
func experimentalDirectory(file string) string {
	return firstDirectory(file, func(_ int, name, parent string) bool {
		return experimental.MatchString(name) && !holdsClusters.MatchString(parent)
	})
}

func firstDirectory(file string, matches func(depth int, name, parent string) bool) string {
	names := strings.Split(path.Dir(file), "/")
	parent := ""
	for depth, name := range names {
		name = strings.ToLower(name)
		if matches(depth, name, parent) {
			return path.Join(names[:depth+1]...)
		}
		parent = name
	}
	return ""
}

// Skips reports whether a file lies among archives, examples or fixtures.
func Skips(file string) bool { return SkippedDirectory(file) != "" }
