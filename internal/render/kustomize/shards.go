package kustomize

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// One run of kustomize is quadratic in its objects. Where no object's output depends on another's,
// a large build runs on a few documents at a time instead.
const (
	shardSize = 40
	shardFrom = 3 * shardSize
)

// shard holds some of the documents of each resource file.
type shard map[string][]byte

var separator = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?\n`)

// shards splits the build, or gives nil if it is small or can't be split.
func (p *plan) shards() []shard {
	if p.hasWritten || p.hasCharts || p.layers[0].documents < shardFrom || slices.ContainsFunc(p.layers, p.linksObjects) {
		return nil
	}
	type document struct {
		file string
		text []byte
	}
	var documents []document
	var bindings, webhooks bool
	for _, file := range slices.Compact(slices.Sorted(slices.Values(p.resources))) {
		data, _ := p.files.ReadFile(file) // an unreadable file makes the whole build a gap
		bindings = bindings || bytes.Contains(data, []byte("RoleBinding"))
		webhooks = webhooks || bytes.Contains(data, []byte("WebhookConfiguration"))
		if bytes.ContainsRune(data, 0) { // UTF-16, which can't be split as text
			return nil
		}
		for _, text := range separator.Split(string(tree.Text(data)), -1) {
			if strings.TrimSpace(text) != "" {
				documents = append(documents, document{file, []byte(text)})
			}
		}
	}
	// A new namespace follows a binding to its account, and a webhook to its Service, so those stay together.
	linked := func(text []byte) bool {
		has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
		return bindings && (has("RoleBinding") || has("ServiceAccount")) || webhooks && (has("WebhookConfiguration") || has("Service"))
	}
	movesObjects := slices.ContainsFunc(p.layers, func(l *layer) bool { return l.Namespace != "" })
	shards, free := []shard{{}}, 0
	for _, d := range documents {
		into := shards[0]
		if !movesObjects || !linked(d.text) {
			if free++; free%shardSize == 0 {
				shards = append(shards, shard{})
			}
			into = shards[len(shards)-1]
		}
		into[d.file] = append(append(into[d.file], "---\n"...), d.text...)
	}
	return shards
}

// linksObjects reports whether a layer renames objects, copies between them, or insists on finding one.
func (p *plan) linksObjects(l *layer) bool {
	others := len(l.Components) + len(l.ConfigMapGenerator) + len(l.SecretGenerator) + len(l.Generators) + len(l.Transformers) +
		len(l.Configurations) + len(l.Crds) + len(l.Replacements) + len(l.Replicas) + len(l.Vars) + len(l.OpenAPI) +
		len(l.PatchesStrategicMerge) + len(l.PatchesJson6902)
	return others > 0 || l.NamePrefix+l.NameSuffix != "" || slices.ContainsFunc(l.Patches, func(patch types.Patch) bool {
		text, _ := p.files.ReadFile(path.Join(l.dir, patch.Path))
		return patch.Target == nil || patch.Options != nil || renaming.MatchString(patch.Patch+string(text))
	})
}

var renaming = regexp.MustCompile(`/kind\b|/metadata(/name|["'\s,}]|$)`)

// runShards returns the output of each shard. The objects of different shards must still be distinct.
func (p *plan) runShards(shards []shard) ([]resmap.ResMap, error) {
	var outputs []resmap.ResMap
	seen := map[resid.ResId]bool{}
	for _, s := range shards {
		p.write(p.layers[0], s)
		output, err := p.kustomize(&files{mounts: p.files.mounts, written: s})
		if err != nil {
			return nil, err
		}
		for _, resource := range output.Resources() {
			id := resource.CurId()
			if id.Namespace = id.EffectiveNamespace(); seen[id] {
				return nil, fmt.Errorf("may not add resource with an already registered id: %s", resource.CurId())
			}
			seen[id] = true
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// write adds a layer to a shard with only the entries that have documents there, and reports whether it has any.
func (p *plan) write(l *layer, s shard) bool {
	if _, written := s[l.file]; written {
		return true
	}
	part := *l
	part.Resources = nil
	for i, entry := range l.Resources {
		full := l.fullResources[i]
		if below := p.byDir[full]; below != nil && p.write(below, s) || s[full] != nil {
			part.Resources = append(part.Resources, entry)
		}
	}
	if len(part.Resources) == 0 && l != p.layers[0] {
		return false
	}
	s[l.file] = part.encode()
	return true
}
