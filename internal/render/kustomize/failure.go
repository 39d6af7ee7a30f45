package kustomize

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]*)"`)
	failedDir    = regexp.MustCompile(`(?:accumulation of|merging from) path '(/[^']*)'`)
	duplicate    = regexp.MustCompile(`already registered id: (\w+)\.[^/]*/([^ ']*)\.[^. ']*`)
	unmatched    = regexp.MustCompile(`(?:strategic merge patch \\*"|no matches for Id )(\w+)\.[^/]*/([^ ;"\\]*)\.[^. ;"\\]*`)
	wrapping     = regexp.MustCompile(`(?s)^.*(?:accumulation of path '[^']*'|accumulating (?:resources|components)|accumulateDirectory): "?`)
	// dump matches where kustomize starts to print an object, a patch or a literal, which may hold a secret.
	plugins   = regexp.MustCompile("(?s)trouble configuring builtin \\w+ with config: `.*\n`: ")
	dump      = regexp.MustCompile("(?s)[ :]*(?:\n|\\\\n|\\{|map\\[|\\[patch:|`|literal|invalid utf8|line \\d+ has|&\\{|[a-z]+ [Vv]alue|Error: line ).*")
	mountedAt = regexp.MustCompile(`(^|[ '"])/\d+/`)
)

func (p *plan) invalid(l *layer, err error) *repograph.Failure {
	failure := &repograph.Failure{Path: p.files.source(l.file)}
	cause := err.Error()
	if i := strings.LastIndex(cause, "json: "); i >= 0 {
		cause = cause[i+len("json: "):]
	}
	if found := unknownField.FindStringSubmatch(cause); found != nil {
		failure.Text = found[1]
	}
	failure.Message = fmt.Sprintf("%s is not valid: %s", path.Base(l.file), manifest.NewSyntaxError(fmt.Errorf("%s", cause)))
	return failure
}

// explain finds the file and line behind an error of kustomize.
func (p *plan) explain(err error) memo.Build {
	text := err.Error()
	if failure := p.badResource(); failure != nil {
		return memo.Failed(*failure)
	}
	summary := mountedAt.ReplaceAllString(dump.ReplaceAllString(wrapping.ReplaceAllString(plugins.ReplaceAllString(text, ""), ""), ""), "$1")
	switch {
	case strings.Contains(text, ErrOffline.Error()):
		return memo.Unknown(repograph.GapUnsupported, "a plugin's settings name a URL, which is not downloaded")
	case strings.Contains(text, "external plugins disabled"):
		return memo.Unknown(repograph.GapPlugin, "it needs a kustomize plugin, which is not run")
	case strings.Contains(text, "invalid utf8"):
		summary = "a generator's env file is not UTF-8"
	case len(p.gaps) > 0:
		gap := repograph.Gap{Kind: p.gaps[0].Kind, Reason: "it does not build without its missing parts: " + summary}
		return memo.Build{Gaps: append(p.gaps, gap)}
	}
	failure := repograph.Failure{Message: strings.TrimRight(summary, `"`)}
	at := p.layers[0]
	for _, found := range failedDir.FindAllStringSubmatch(text, -1) {
		if l := p.byDir[found[1]]; l != nil && p.files.source(l.file) != "" {
			at = l
		}
	}
	if !at.generated {
		failure.Path = p.files.source(at.file)
	}
	if found := duplicate.FindStringSubmatch(text); found != nil {
		failure.Message = fmt.Sprintf("%s %s is listed twice", found[1], found[2])
		failure.Help = "remove or rename one of the two"
		p.pointAt(&failure, p.resources, found[1], found[2])
	} else if _, objects, collides := strings.Cut(text, "namespace transformation produces ID conflict: ["); collides {
		failure.Message = "`namespace` gives two objects the same identity" + titleOfFirst(objects)
		failure.Help, failure.Text = "rename one of the two, or set the namespaces in the objects and not here", "namespace:"
	} else if found := unmatched.FindStringSubmatch(text); found != nil {
		failure.Message = fmt.Sprintf("a patch changes %s %s, which the build does not have", found[1], found[2])
		failure.Help = "correct the patch's kind, name and namespace, or remove the patch"
		failure.Text = found[2]
		p.pointAt(&failure, p.patchPaths(at), found[1], found[2])
	}
	return memo.Failed(failure)
}

// titleOfFirst returns ": Kind name" for the first of the objects that kustomize prints as JSON, or "" if it can't be read.
func titleOfFirst(objects string) string {
	var first struct {
		Kind     string
		Metadata struct{ Name string }
	}
	if err := json.NewDecoder(strings.NewReader(objects)).Decode(&first); err != nil {
		return ""
	}
	return ": " + first.Kind + " " + first.Metadata.Name
}

func (p *plan) patchPaths(l *layer) []string {
	var paths []string
	for _, patch := range l.Patches {
		paths = append(paths, path.Join(l.dir, patch.Path))
	}
	for _, merge := range l.PatchesStrategicMerge {
		paths = append(paths, path.Join(l.dir, string(merge)))
	}
	return paths
}

// pointAt places a failure at the last of some files that holds an object.
func (p *plan) pointAt(failure *repograph.Failure, files []string, kind, name string) {
	for _, file := range files {
		data, _ := p.files.ReadFile(file)
		nodes, _ := manifest.Nodes(data)
		for _, node := range nodes {
			found, _ := manifest.FromNode(node)
			if source := p.files.source(file); source != "" && len(found) > 0 && found[0].Kind == kind && found[0].Name == name {
				failure.Path, failure.Line, failure.Text = source, node.Line, name
			}
		}
	}
}

// badResource finds a listed file that is not YAML, or not a Kubernetes object.
func (p *plan) badResource() *repograph.Failure {
	for _, file := range p.resources {
		data, _ := p.files.ReadFile(file) // an unreadable file makes the whole build a gap
		if failure := p.syntaxError(file, data); failure != nil {
			return failure
		}
		nodes, _ := manifest.Nodes(data)
		for _, node := range nodes {
			manifests, _ := manifest.FromNode(node)
			if failure := p.notAnObject(file, manifests); failure != nil {
				failure.Path, failure.Line = p.files.source(file), node.Line
				return failure
			}
			if key := manifest.RepeatedKey(node); key != nil {
				message := fmt.Sprintf("%s has the key %s twice", path.Base(file), key.Value)
				return &repograph.Failure{Message: message, Help: "remove one of the two", Path: p.files.source(file), Line: key.Line}
			}
		}
	}
	return nil
}

func (p *plan) notAnObject(file string, manifests []*repograph.Manifest) *repograph.Failure {
	for _, m := range manifests {
		switch {
		case string(m.JSON) == "{}":
		case m.Kind == "" && p.layers[0].generated:
			return &repograph.Failure{
				Message: path.Base(file) + " is not a Kubernetes object, and with no kustomization file every YAML file is read as one",
				Help:    "add a kustomization.yaml that lists the manifests, or name the file in .sourceignore",
			}
		case m.Kind == "":
			return &repograph.Failure{Message: path.Base(file) + " is listed as a resource but has no kind"}
		case m.Name == "" && !strings.HasSuffix(m.Kind, "List"):
			return &repograph.Failure{
				Message: fmt.Sprintf("a %s in %s has no metadata.name", m.Kind, path.Base(file)),
				Help:    "give it a name; kustomize does not accept generateName alone",
			}
		}
	}
	return nil
}

// checkKeys refuses an object with a key that is no string, which kustomize can't write out.
func (p *plan) checkKeys(object *resource.Resource) *repograph.Failure {
	key := keyOfOtherType(object.YNode())
	if key == nil {
		return nil
	}
	if _, err := object.MarshalJSON(); err == nil {
		return nil
	}
	failure := &repograph.Failure{
		Message: fmt.Sprintf("%s %s has the key %s, which is not a string", object.GetKind(), object.GetName(), key.Value),
		Help:    "put the key in quotes",
	}
	p.pointAt(failure, p.resources, object.GetKind(), object.GetName())
	failure.Text = key.Value + ":"
	return failure
}

func keyOfOtherType(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && (child.Tag == "!!int" || child.Tag == "!!bool" || child.Tag == "!!float") {
			return child
		}
		if key := keyOfOtherType(child); key != nil {
			return key
		}
	}
	return nil
}
