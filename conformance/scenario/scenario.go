// Package scenario holds a repository at a few commits in a row, and reads and writes it as a txtar file or with git.
package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
)

// DefaultRemote is the URL by which a scenario's manifests name their own repository, unless it says otherwise.
const DefaultRemote = "https://git.example.com/acme/cluster.git"

// Controller is the program that applies a repository.
type Controller string

// The controllers.
const (
	ArgoCD Controller = "argocd"
	Flux   Controller = "flux"
)

// Tree is the content of each file of a commit, by its path.
type Tree map[string]string

// Paths returns the paths of the files, sorted.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Scenario is a sequence of commits. The last is head, and the one before it is base.
type Scenario struct {
	// Comment is the text at the top of the txtar file.
	Comment string
	// Names holds words of which every object has one in its name or its namespace. A lab adds a suffix to each, so that
	// it can replay many scenarios at once. A scenario with no names needs a lab to itself.
	Names []string
	// Remote is the URL of the repository. Empty means DefaultRemote.
	Remote string
	// Root is the file that a person applies to start the controller off. Empty means the one that FindRoot finds.
	Root  string
	Steps []Tree
}

// URL returns the URL by which the manifests name their own repository.
func (s *Scenario) URL() string {
	if s.Remote == "" {
		return DefaultRemote
	}
	return s.Remote
}

// FindRoot returns the file that a person applies, and the controller that reads it.
func (s *Scenario) FindRoot() (string, Controller, error) {
	for _, file := range s.Steps[0].Paths() {
		if s.Root != "" && file != s.Root {
			continue
		}
		switch {
		case path.Base(file) == "gotk-sync.yaml":
			return file, Flux, nil
		case path.Base(file) == "root.yaml" || file == s.Root:
			return file, ArgoCD, nil
		}
	}
	return "", "", errors.New("the first commit has no root: a gotk-sync.yaml, or a root.yaml with an Application")
}

// Digest returns a short hash of the files of every step.
func (s *Scenario) Digest() string {
	hash := sha256.New()
	for step, tree := range s.Steps {
		for _, file := range tree.Paths() {
			fmt.Fprintf(hash, "%d %q %q\n", step, file, tree[file])
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}
