package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

const namesPrefix = "Names: "

// Parse reads a txtar file. The first folder of each file says in which commits it exists:
//
//   - both/ is in every commit.
//   - base/ and head/ are the last two. Files in past/ make one more commit before base, in which they lie over base's files.
//   - 1/, 2/ and so on take the place of those three, for any number of commits.
func Parse(text []byte) (*Scenario, error) {
	archive := txtar.Parse(text)
	s := &Scenario{}
	for line := range strings.Lines(string(archive.Comment)) {
		if names, found := strings.CutPrefix(line, namesPrefix); found {
			s.Names = strings.Fields(names)
		} else {
			s.Comment += line
		}
	}
	folders := map[string]Tree{}
	for _, file := range archive.Files {
		folder, name, _ := strings.Cut(file.Name, "/")
		if folders[folder] == nil {
			folders[folder] = Tree{}
		}
		folders[folder][name] = string(file.Data)
	}
	if len(folders) == 0 {
		return nil, errors.New("the scenario has no files")
	}
	unused := maps.Clone(folders)
	for _, layers := range layersOfSteps(folders) {
		tree := Tree{}
		for _, folder := range layers {
			maps.Copy(tree, folders[folder])
			delete(unused, folder)
		}
		s.Steps = append(s.Steps, tree)
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("the folders %v are in no commit", slices.Sorted(maps.Keys(unused)))
	}
	return s, nil
}

// layersOfSteps returns the folders that make up each commit.
func layersOfSteps(folders map[string]Tree) [][]string {
	var steps [][]string
	for n := 1; folders[strconv.Itoa(n)] != nil; n++ {
		steps = append(steps, []string{"both", strconv.Itoa(n)})
	}
	if steps != nil {
		return steps
	}
	if folders["past"] != nil {
		steps = append(steps, []string{"both", "base", "past"})
	}
	return append(steps, []string{"both", "base"}, []string{"both", "head"})
}

// Txtar returns the scenario in the form that Parse reads.
func (s *Scenario) Txtar() []byte {
	archive := &txtar.Archive{Comment: []byte(s.Comment)}
	if len(s.Names) > 0 {
		archive.Comment = fmt.Appendln(archive.Comment, namesPrefix+strings.Join(s.Names, " "))
	}
	add := func(folder string, tree Tree) {
		for _, file := range tree.Paths() {
			archive.Files = append(archive.Files, txtar.File{Name: folder + "/" + file, Data: []byte(tree[file])})
		}
	}
	constant := s.constantFiles()
	own := make([]Tree, len(s.Steps))
	for step, tree := range s.Steps {
		own[step] = without(tree, constant)
	}
	if len(own) == 2 {
		add("both", constant)
		add("base", own[0])
		add("head", own[1])
		return txtar.Format(archive)
	}
	// A numbered commit exists only if its folder holds a file.
	if slices.ContainsFunc(own, func(tree Tree) bool { return len(tree) == 0 }) {
		constant, own = nil, s.Steps
	}
	add("both", constant)
	for step, tree := range own {
		add(strconv.Itoa(step+1), tree)
	}
	return txtar.Format(archive)
}

// constantFiles returns the files that are the same in every commit.
func (s *Scenario) constantFiles() Tree {
	constant := maps.Clone(s.Steps[0])
	for _, tree := range s.Steps {
		maps.DeleteFunc(constant, func(file, text string) bool {
			other, exists := tree[file]
			return !exists || other != text
		})
	}
	return constant
}

func without(tree, unwanted Tree) Tree {
	rest := maps.Clone(tree)
	for file := range unwanted {
		delete(rest, file)
	}
	return rest
}
