// Package jsonnet evaluates a file as Argo CD does, within the sandbox's limits. It reads only through a view.
package jsonnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Options are an Application's directory.jsonnet.
type Options struct {
	ExtVars []Variable `json:"extVars,omitempty"`
	TLAs    []Variable `json:"tlas,omitempty"`
	// Libs start at the top of the repository.
	Libs []string `json:"libs,omitempty"`
}

// Variable is an external variable or a top-level argument.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code,omitempty"`
}

// Render returns the objects of one file. Dir is the source's directory, in which imports are also looked for.
func Render(view *tree.View, dir, file string, options Options) memo.Build {
	files := &importer{
		view: view, box: &sandbox.Sandbox{}, searched: []string{dir},
		found: map[[2]string]imported{}, contents: map[string]jsonnet.Contents{}, prepared: map[ast.Node]bool{},
	}
	for _, lib := range options.Libs {
		inRepository, _ := tree.Join(".", strings.TrimLeft(lib, "/"))
		files.searched = append(files.searched, inRepository)
	}
	slices.Reverse(files.searched) // the last one wins
	vm, errorsSeen := jsonnet.MakeVM(), &recorder{}
	errorsSeen.ErrorFormatter, vm.ErrorFormatter = vm.ErrorFormatter, errorsSeen
	vm.SetTraceOut(io.Discard)
	vm.Importer(files)
	define(options.ExtVars, vm.ExtVar, vm.ExtCode)
	define(options.TLAs, vm.TLAVar, vm.TLACode)
	if files.prepare(vm, "", file); files.refusal != "" {
		return memo.Unknown(repograph.GapLimit, "%s", files.refusal)
	}
	files.view = nil // a run that is stopped may go on for a moment
	var output string
	err := files.box.Run(func() (size int, err error) {
		output, err = vm.EvaluateFile(file)
		return len(output), err
	})
	switch {
	case sandbox.IsLimit(err):
		return memo.Unknown(repograph.GapLimit, "%s %v", file, err)
	case err != nil && strings.Contains(err.Error(), tooLong):
		return memo.Unknown(repograph.GapLimit, "%s makes a list or a text of more than %d items", file, maxItems)
	case err != nil:
		return memo.Failed(failureOf(view, file, errorsSeen.last, err))
	}
	return objectsIn(view, file, output)
}

func define(variables []Variable, text, code func(name, value string)) {
	for _, v := range variables {
		if v.Code {
			code(v.Name, v.Value)
		} else {
			text(v.Name, v.Value)
		}
	}
}

func objectsIn(view *tree.View, file, output string) memo.Build {
	var documents []json.RawMessage
	if json.Unmarshal([]byte(output), &documents) != nil {
		documents = []json.RawMessage{json.RawMessage(output)}
	}
	var build memo.Build
	for _, document := range documents {
		manifests, err := manifest.Parse(document)
		if err != nil || slices.ContainsFunc(manifests, func(m *repograph.Manifest) bool { return m.Kind == "" }) {
			return memo.Failed(repograph.Failure{Message: file + " must give an object with a kind, or a flat list of them", Path: view.Source(file), Line: 1})
		}
		for _, m := range manifests {
			m.Origin.Path = view.Source(file)
		}
		build.Manifests = append(build.Manifests, manifests...)
	}
	return build
}

// recorder keeps the error that the VM only returns as text.
type recorder struct {
	jsonnet.ErrorFormatter
	last error
}

func (r *recorder) Format(err error) string {
	r.last = err
	return r.ErrorFormatter.Format(err)
}

// syntaxPlace matches "FILE:LINE:COLUMNS message" and "FILE:(LINE:COLUMN)-(LINE:COLUMN) message".
var syntaxPlace = regexp.MustCompile(`^(.+?):\(?(\d+):\S+ (.*)`)

// failureOf places an error at the innermost line that is in the repository.
func failureOf(view *tree.View, file string, cause, formatted error) repograph.Failure {
	message, line := strings.TrimPrefix(formatted.Error(), "RUNTIME ERROR: "), 1
	if atRuntime, ok := errors.AsType[jsonnet.RuntimeError](cause); ok {
		message = atRuntime.Msg
		for _, frame := range atRuntime.StackTrace {
			if frame.Loc.Begin.Line > 0 && view.IsFile(frame.Loc.FileName) {
				file, line = frame.Loc.FileName, frame.Loc.Begin.Line
			}
		}
	}
	message, _, _ = strings.Cut(message, "\n")
	if found := syntaxPlace.FindStringSubmatch(message); found != nil && view.IsFile(found[1]) {
		file, message = found[1], found[3]
		line, _ = strconv.Atoi(found[2])
	}
	return repograph.Failure{Message: fmt.Sprintf("%s: %.300s", path.Base(file), message), Path: view.Source(file), Line: line}
}
