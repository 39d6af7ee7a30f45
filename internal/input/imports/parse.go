package imports

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const sourceGroup = "source.toolkit.fluxcd.io"

// RootKinds are the kinds of owner.
var RootKinds = []repograph.GroupKind{
	repograph.Application, repograph.ApplicationSet, repograph.HelmRelease, repograph.Kustomization, repograph.ResourceSet,
}

// SourceKinds are the kinds from which Flux's owners take their files.
var SourceKinds = []repograph.GroupKind{
	{Group: sourceGroup, Kind: "Bucket"}, {Group: sourceGroup, Kind: "GitRepository"},
	{Group: sourceGroup, Kind: "HelmRepository"}, {Group: sourceGroup, Kind: "OCIRepository"},
}

// Parse reads a file. An error starts with the file's name and, where there is one, the line.
func Parse(name string, data []byte) (*File, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: it is larger than %d MiB", name, MaxSize>>20)
	}
	file, err := parse(tree.Text(data))
	if err != nil {
		fault := asSyntaxError(err)
		return nil, fmt.Errorf("%s:%d: %s", name, fault.Line, fault.Message)
	}
	return file, nil
}

func parse(text []byte) (*File, error) {
	documents, syntaxErr := manifest.Nodes(text)
	switch {
	case syntaxErr != nil:
		return nil, syntaxErr
	case len(documents) == 0:
		return nil, errors.New("it is empty: run `gitopsvet import` again")
	case len(documents) > 1:
		return nil, refuse(documents[1], "a second document: each cluster has a file of its own")
	}
	top := documents[0]
	if err := checkVersion(top); err != nil {
		return nil, err
	}
	if alias := findAlias(top); alias != nil {
		return nil, refuse(alias, "an import has no aliases")
	}
	if key := manifest.RepeatedKey(top); key != nil {
		return nil, refuse(key, "the key %s is written twice", key.Value)
	}
	file := &File{}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(file); err != nil {
		return nil, err
	}
	if file.Date == "" {
		return nil, refuse(top, "it has no date")
	}
	return file, errors.Join(
		checkKinds(valueOf(top, "roots"), RootKinds),
		checkKinds(valueOf(top, "sources"), SourceKinds),
		checkKinds(valueOf(top, "projects"), []repograph.GroupKind{repograph.AppProject}),
	)
}

// checkVersion comes first, since another version may have any keys.
func checkVersion(top *yaml.Node) error {
	switch version := valueOf(top, "version"); {
	case version.IsZero():
		return refuse(top, "it has no version, so `gitopsvet import` did not write it")
	case version.Value != strconv.Itoa(Version):
		return refuse(version, "this gitopsvet reads version %d of an import, not %q: upgrade it, or import again", Version, version.Value)
	}
	return nil
}

// valueOf returns an empty node for a key that is absent.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

func findAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node
	}
	for _, child := range node.Content {
		if alias := findAlias(child); alias != nil {
			return alias
		}
	}
	return nil
}

func checkKinds(list *yaml.Node, kinds []repograph.GroupKind) error {
	for _, item := range list.Content {
		apiVersion, kind := valueOf(item, "apiVersion").Value, valueOf(item, "kind").Value
		if !slices.Contains(kinds, repograph.GroupKind{Group: manifest.Group(apiVersion), Kind: kind}) {
			return refuse(item, "the kind %q of %q does not belong in this list", kind, apiVersion)
		}
	}
	return nil
}

// The library words these two faults in terms of Go's types.
var (
	unknownField = regexp.MustCompile(`field (.*) not found in type .*`)
	wrongType    = regexp.MustCompile(`cannot unmarshal .*`)
)

// asSyntaxError returns the first fault of an error, with its line.
func asSyntaxError(err error) *manifest.SyntaxError {
	if fault, ok := errors.AsType[*manifest.SyntaxError](err); ok {
		return fault
	}
	if faults, ok := errors.AsType[*yaml.TypeError](err); ok {
		message := unknownField.ReplaceAllString(faults.Errors[0], `unknown key "$1"`)
		err = errors.New(wrongType.ReplaceAllString(message, "this value has the wrong type"))
	}
	line, message := 1, err.Error()
	if found := linePrefix.FindStringSubmatch(message); found != nil {
		line, _ = strconv.Atoi(found[1]) // it is all digits
		message = found[2]
	}
	return &manifest.SyntaxError{Line: line, Message: message}
}

var linePrefix = regexp.MustCompile(`^line (\d+): (.*)`)
