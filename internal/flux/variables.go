package flux

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var noSubstitution = repograph.Annotation{Key: kustomizeGroup + "/substitute", Value: "disabled"}

type postBuild struct {
	Substitute         map[string]scalar `json:"substitute"`
	SubstituteFrom     []variableSource  `json:"substituteFrom"`
	SubstituteStrategy string            `json:"substituteStrategy"`
}

// scalar reads a number or a boolean as text, since substitution can leave either in a parent's output.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if *s = scalar(data); json.Unmarshal(data, (*string)(s)) == nil && string(data) == "null" {
		*s = ""
	}
	return nil
}

type variableSource struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Optional bool   `json:"optional"`
}

func (v variableSource) id(holder repograph.ID) repograph.ID {
	return objectRef{Kind: v.Kind, Name: v.Name}.from(holder, "")
}

// variables are those of one Kustomization. One whose value is not in git has an unknown value.
type variables struct {
	Values map[string]string
	// Runs is set when substitution runs, and MayRun when that depends on an optional source outside git.
	Runs, MayRun bool
	// Open is set when a source outside git may define any name.
	Open bool
	// Lenient is set for a Flux that gives an undefined variable the empty value, and does not fail.
	Lenient bool
	// VersionKnown is set when git or the config says whether it is.
	VersionKnown bool
	// Imported is the date of an import that gives a source. An undefined variable is then unknown too.
	Imported string
}

type variableData struct {
	Data       map[string]scalar `json:"data"`
	StringData map[string]scalar `json:"stringData"`
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// invalidName returns a name that is no shell identifier, or "". Flux refuses one even if nothing uses it.
func (v variables) invalidName() string {
	for _, name := range sortedKeys(v.Values) {
		if !variableName.MatchString(name) && !unknown.Has(name) {
			return name
		}
	}
	return ""
}

func (p postBuild) isSet() bool { return len(p.Substitute)+len(p.SubstituteFrom) > 0 }

func (p postBuild) resolve(rev *controller.Revision, live controller.Live, owner *repograph.Owner) variables {
	v := variables{Values: map[string]string{}, Open: owner.Assumed, Imported: owner.Object.Manifest.Origin.Imported}
	for _, from := range p.SubstituteFrom {
		source := live.Find(from.id(owner.ID))
		if source == nil && from.Optional && live.IsPruned(from.id(owner.ID)) {
			continue
		}
		if source == nil {
			v.Open, v.MayRun, v.Runs = true, true, v.Runs || !from.Optional
			continue
		}
		document := manifest.Decoded[variableData](source)
		v.Imported = cmp.Or(v.Imported, source.Origin.Imported)
		// A source that git creates once, or creates empty, is filled by something else.
		v.Open = v.Open || skipMarker(source) != "" || len(document.Data)+len(document.StringData) == 0
		for name := range document.StringData {
			v.Values[name] = unknown.New(name)
		}
		for name, value := range document.Data {
			if v.Values[name] = string(value); source.Kind == "Secret" {
				v.Values[name] = unknown.New(name)
			}
		}
	}
	for name, value := range p.Substitute {
		v.Values[name] = string(value)
	}
	v.Runs = v.Runs || len(v.Values) > 0 || p.SubstituteStrategy == "Always"
	if v.Runs || v.MayRun {
		strict, known := versionOf(rev, live, owner.ID.Cluster).isStrict()
		v.Lenient, v.VersionKnown = !strict, known
	}
	// Whatever really applies a guessed root may fill in the variables of this Kustomization's patches first.
	if parent := owner.Parent(); parent == nil || parent.Assumed {
		v.Open = v.Open || bytes.Contains(owner.Object.Manifest.JSON, []byte("${"))
	}
	return v
}

var notSet = regexp.MustCompile(`not set.*: "(\w+)"$`)

// substituteOnce shares a substitution among the clusters in which an object and the variables that it names are the same.
func (v variables) substituteOnce(cache *memo.Cache, m *repograph.Manifest) (*repograph.Manifest, []string, error) {
	if !bytes.ContainsRune(m.JSON, '$') {
		return m, nil, nil
	}
	type key struct {
		object, variables string
		origin            repograph.Origin
	}
	type result struct {
		out       *repograph.Manifest
		undefined []string
		err       error
	}
	named := v
	named.Values = maps.Clone(v.Values)
	maps.DeleteFunc(named.Values, func(name, _ string) bool { return !bytes.Contains(m.JSON, []byte(name)) })
	r := memo.Value(cache, key{tree.Digest(m.JSON), fmt.Sprintf("%#v", named), m.Origin}, func() (r result) {
		r.out, r.undefined, r.err = named.substitute(m)
		return r
	})
	return r.out, r.undefined, r.err
}

// substitute fills in an object's variables, and names those that have no value and no default.
func (v variables) substitute(m *repograph.Manifest) (out *repograph.Manifest, undefined []string, err error) {
	key, off := noSubstitution.Key, noSubstitution.Value
	hasSyntax := bytes.Contains(m.JSON, []byte("${")) || bytes.Contains(m.JSON, []byte("$$"))
	if !v.Runs && !v.MayRun || !hasSyntax || m.Labels[key] == off || m.Annotations[key] == off {
		return m, nil, nil
	}
	text, unset, err := v.expand(m)
	if err == nil {
		out, err = reread(text)
	}
	switch {
	case err != nil && (!v.Runs || unknown.Has(text)):
		return m, nil, nil
	case err != nil:
		return nil, nil, err
	case v.Open:
		unset = nil
	}
	out.Origin = m.Origin
	return out, unset, nil
}

// expand works on the object as YAML text, as Flux does, so a quoted "${N}" can become a number.
func (v variables) expand(m *repograph.Manifest) (text string, unset []string, err error) {
	written, err := yaml.JSONToYAML(m.JSON)
	if err != nil {
		return "", nil, err
	}
	template, err := envsubst.Parse(string(written))
	for err == nil {
		text, err = template.Execute(func(name string) (string, bool) {
			if slices.Contains(unset, name) {
				if v.Lenient && !v.Open && v.Imported == "" {
					return "", true
				}
				return unknown.New(name), true
			}
			value, set := v.Values[name]
			return strings.ReplaceAll(value, "\n", ""), set
		})
		if err == nil {
			return text, unset, nil
		}
		if found := notSet.FindStringSubmatch(err.Error()); found != nil && !slices.Contains(unset, found[1]) {
			unset, err = append(unset, found[1]), nil
		}
	}
	return "", nil, err
}

func reread(text string) (*repograph.Manifest, error) {
	manifests, err := manifest.Parse([]byte(text))
	if err != nil || len(manifests) != 1 {
		return nil, errors.New("the result is not valid YAML")
	}
	return manifests[0], nil
}
