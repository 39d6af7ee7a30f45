package argocd

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// templater fills parameters into the strings of one set, in either of Argo CD's two modes.
type templater struct {
	goTemplate bool
	missingKey string
	sandbox    *sandbox.Sandbox
}

func newTemplater(spec *setSpec) *templater {
	t := &templater{goTemplate: spec.GoTemplate, missingKey: "missingkey=default"}
	for _, option := range spec.GoTemplateOptions {
		if option == "missingkey=error" || option == "missingkey=zero" {
			t.missingKey = option
		}
	}
	return t
}

// fillAll returns a copy of a document in which every string and key is filled in.
func (t *templater) fillAll(value any, r row) (any, error) {
	var err error
	switch value := value.(type) {
	case string:
		return t.fill(value, r)
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			if filled[i], err = t.fillAll(item, r); err != nil {
				return nil, err
			}
		}
		return filled, nil
	case manifest.Fields:
		filled := make(manifest.Fields, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, err := t.fill(key, r)
			if err != nil {
				return nil, err
			}
			if filled[name], err = t.fillAll(value[key], r); err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return value, nil
}

var plainTag = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// fill fills in one string. In an assumed row, a parameter that git does not tell becomes a placeholder.
func (t *templater) fill(text string, r row) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if t.goTemplate {
		return t.execute(text, r)
	}
	return plainTag.ReplaceAllStringFunc(text, func(tag string) string {
		name := strings.TrimSpace(tag[2 : len(tag)-2])
		if value, known := r.Params[name].(string); known {
			return value
		}
		if r.Assumed != repograph.NotInferred {
			return unknown.New(name)
		}
		return tag
	}), nil
}

var (
	templatePosition = regexp.MustCompile(`template: [^:]*:[\d:]+ (executing "[^"]*" )?`)
	indexedMetadata  = regexp.MustCompile(`index\s+\.metadata\.(labels|annotations)\s+"([^"]+)"`)
	topLevelField    = regexp.MustCompile(`[\s({|]\.(\w+)[\s)}|]`)
)

func (t *templater) execute(text string, r row) (string, error) {
	if t.sandbox == nil {
		t.sandbox = sandbox.New(setFunctions)
	}
	params, missingKey := r.Params, t.missingKey
	if r.Assumed != repograph.NotInferred {
		params, missingKey = overlaid(placeholders(text), params), "missingkey=default"
	}
	if mutates.MatchString(text) {
		params = convert[manifest.Fields](params)
	}
	if r.HasClusterMetadata && strings.Contains(text, "metadata") {
		typed := withStringMaps(params)
		if r.Assumed == repograph.NotInferred && r.DescribedBy == "" {
			params = typed
		} else if _, err := t.sandbox.Execute(text, missingKey, typed); isNoDictionary(err) {
			// The run below does without those types, so that a label which git does not tell shows as missing.
			return "", errNoDictionary
		}
	}
	filled, err := t.sandbox.Execute(text, missingKey, params)
	if isNoDictionary(err) {
		return "", errNoDictionary
	}
	if err != nil && !sandbox.IsLimit(err) {
		return "", errors.New("its template fails: " + templatePosition.ReplaceAllString(err.Error(), ""))
	}
	if r.Assumed != repograph.NotInferred {
		filled = strings.ReplaceAll(filled, "<no value>", unknown.New("unknown"))
	}
	return filled, err
}

var errNoDictionary = errors.New("its template fails: hasKey, get, dig and the like do not take a cluster's labels or annotations; use index")

func isNoDictionary(err error) bool {
	return err != nil && strings.Contains(err.Error(), "map[string]string") && strings.Contains(err.Error(), "map[string]interface {}")
}

// withStringMaps gives a cluster's labels and annotations the type that they have in Argo CD. With it, index gives
// an empty string for an absent key, and the functions for dictionaries fail.
func withStringMaps(params manifest.Fields) manifest.Fields {
	written, _ := params["metadata"].(manifest.Fields)
	metadata := overlaid(written, nil)
	for _, key := range []string{"labels", "annotations"} {
		if fields, isMapping := metadata[key].(manifest.Fields); isMapping {
			metadata[key] = flatten(fields)
		}
	}
	params = maps.Clone(params)
	params["metadata"] = metadata
	return params
}

// mutates finds the functions that change a mapping in place.
var mutates = regexp.MustCompile(`\b(set|unset|[mM]erge\w*|mustMerge\w*)\s`)

// placeholders gives a value to the parameters that a template reads, so that functions accept them.
func placeholders(text string) manifest.Fields {
	params := manifest.Fields{}
	for _, field := range topLevelField.FindAllStringSubmatch(text, -1) {
		params[field[1]] = unknown.New(field[1])
	}
	for _, entry := range indexedMetadata.FindAllStringSubmatch(text, -1) {
		manifest.Child(params, "metadata", entry[1])[entry[2]] = unknown.New(entry[2])
	}
	return params
}

// setFunctions are those that Argo CD adds to sprig's.
var setFunctions = template.FuncMap{
	"normalize": normalize,
	"slugify":   slugify,
	"toYaml": func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(data), "\n"), err
	},
	"fromYaml": func(text string) (fields manifest.Fields, err error) {
		err = yaml.Unmarshal([]byte(text), &fields)
		return fields, err
	},
	"fromYamlArray": func(text string) (items []any, err error) {
		err = yaml.Unmarshal([]byte(text), &items)
		return items, err
	},
}

var (
	notInName  = regexp.MustCompile(`[^-a-z0-9.]`)
	separators = regexp.MustCompile(`[-.]+`)
)

// normalize makes a DNS name of some text. A placeholder stays one.
func normalize(text string) string {
	const maxLength = 253
	if unknown.Has(text) {
		return text
	}
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), maxLength)], "-.")
}

// slugify takes [LENGTH [KEEP-WORDS]] TEXT.
func slugify(args ...any) string {
	maxLength, keepWords, text := 50, true, ""
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			maxLength = arg
		case bool:
			keepWords = arg
		case string:
			text = arg
		}
	}
	slug := separators.ReplaceAllString(normalize(text), "-")
	if maxLength <= 0 || len(slug) <= maxLength {
		return slug
	}
	if end := strings.LastIndexByte(slug[:maxLength+1], '-'); keepWords && end > 0 {
		return slug[:end]
	}
	return slug[:maxLength]
}
