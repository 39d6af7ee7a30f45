package mask

import (
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/secret"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Document returns an object as its controller applies it, with its credentials masked.
func (m *Masker) Document(object *repograph.Object) map[string]any {
	return m.document(object, hide)
}

// Tagged is Document for a comparison: two placeholders are equal only if their values are.
// A tag is a digest, so the text must pass through [Untag] before it is printed.
func (m *Masker) Tagged(object *repograph.Object) map[string]any {
	fields := m.document(object, tag)
	for _, section := range secretSections(object.Manifest) {
		data, _ := fields[section].(map[string]any)
		for key := range data {
			if value, removed := object.Manifest.SecretValues[key]; removed {
				data[key] = tag(value)
			}
		}
	}
	return fields
}

func (m *Masker) document(object *repograph.Object, with func(string) string) map[string]any {
	fields := decode(object.Manifest)
	metadata, _ := fields["metadata"].(map[string]any)
	if metadata != nil && object.ID.Namespace != "" {
		metadata["namespace"] = object.ID.Namespace
	}
	hashesSecret := m.rendersSecret(object.Owner)
	rewriteDocument(object.Manifest, fields, func(at place, text string) string {
		if m.isCredential(at.class, text) || hashesSecret && at.parent == "annotations" && IsChecksum(at.name, text) {
			return with(text)
		}
		spans := m.findInFile(text, at.patchesSecret)
		if !at.isReference() {
			spans = append(spans, m.findKnown(text)...)
		}
		return replace(text, spans, with)
	})
	return fields
}

var (
	checksumName  = regexp.MustCompile(`(?i)checksum|hash|sha\d*sum|sha256|digest`)
	checksumValue = regexp.MustCompile(`^(sha\d+:)?[0-9a-f]{8,}$|^\(masked[^()]*\)$`)
)

// IsChecksum reports whether an annotation holds a digest, as charts add to restart Pods.
func IsChecksum(key, value string) bool {
	return checksumName.MatchString(key) && checksumValue.MatchString(value)
}

func decode(manifest *repograph.Manifest) map[string]any {
	fields := map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(unknown.Display(string(manifest.JSON))))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // a manifest is always valid JSON
	return fields
}

// secretSections returns the fields whose values were taken out when the manifest was rendered.
func secretSections(manifest *repograph.Manifest) []string {
	if manifest.SecretDigest == "" {
		return nil
	}
	return []string{"data", "stringData"}
}

// place describes where in a document a value stands.
type place struct {
	// name is the nearest key above the value, and parent the key above that.
	name, parent string
	class        class
	// secretData is set below the data of a Secret that is written within another object.
	secretData bool
	// inSecret has the keys from the top of such a Secret.
	inSecret []string
	// belowSecrets is set below a key such as secrets or secretEnv.
	belowSecrets  bool
	patchesSecret bool
}

// isReference reports whether the value names a Secret or one of its keys.
func (p place) isReference() bool {
	switch p.name {
	case "secretName", "existingSecret", "kind", "apiVersion":
		return true
	case "name", "key":
		return strings.HasSuffix(p.parent, "Ref") || p.parent == "imagePullSecrets"
	}
	return false
}

var (
	secretsName  = regexp.MustCompile(`^(extra |env )?secrets?( env| envs| data| values| vars| variables| files)?$`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
)

// child returns the place of one field of a mapping.
func (p place) child(fields map[string]any, key string) place {
	c := place{name: key, parent: p.name, class: classify(key), secretData: p.secretData}
	c.belowSecrets = p.belowSecrets || hasHint(key) && secretsName.MatchString(words(key))
	if p.inSecret != nil || fields["kind"] != nil && secret.Is(textsOf(fields)) {
		c.inSecret = append(slices.Clip(p.inSecret), key)
		c.secretData = c.secretData || secret.IsValue(c.inSecret)
	}
	switch strings.ToLower(key) {
	case "stringdata", "encrypteddata":
		c.secretData = true
	case "data":
		c.secretData = c.secretData || fields["kind"] == "Secret" || p.belowSecrets && fields["kind"] == nil
	case "patch":
		target, _ := fields["target"].(map[string]any)
		c.patchesSecret = target["kind"] == "Secret"
	case "value":
		c.class = p.class
		for _, sibling := range []string{"name", "key", "path"} {
			name, _ := fields[sibling].(string)
			c.class = max(c.class, classifyPair(name))
		}
	case "secretkey":
		if fields["remoteRef"] != nil {
			c.class = ordinary // an ExternalSecret names the key that it creates
		}
	}
	isPlural := p.class == credential && strings.HasSuffix(p.name, "s") && key != "name" && key != "key"
	if c.secretData || isPlural || p.belowSecrets && variableName.MatchString(key) {
		c.class = credential
	}
	return c
}

func textsOf(fields map[string]any) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range fields {
			if text, _ := value.(string); !yield(key, text) {
				return
			}
		}
	}
}

// classifyPair classifies the name in a name and value pair, which may be the path of a JSON patch.
func classifyPair(name string) class {
	if strings.HasPrefix(name, "/stringData") {
		return credential
	}
	return classify(name)
}

// rewriteDocument replaces each string and number of a document with what edit returns for it.
func rewriteDocument(manifest *repograph.Manifest, fields map[string]any, edit func(place, string) string) {
	for key, value := range fields {
		if !slices.Contains(secretSections(manifest), key) {
			fields[key] = rewrite(value, place{}.child(fields, key), edit)
		}
	}
}

func rewrite(value any, at place, edit func(place, string) string) any {
	switch value := value.(type) {
	case string:
		return edit(at, value)
	case json.Number:
		if edited := edit(at, value.String()); edited != value.String() {
			return edited
		}
	case map[string]any:
		for key, child := range value {
			if key != "openAPIV3Schema" { // it describes values, and holds none
				value[key] = rewrite(child, at.child(value, key), edit)
			}
		}
	case []any:
		// Backwards, so that each item still sees the real text of the one before it.
		for i, item := range slices.Backward(value) {
			value[i] = rewrite(item, at.item(value, i), edit)
		}
	}
	return value
}

// item returns the place of one item of a list. In a list of arguments, a flag names the next item.
func (p place) item(items []any, i int) place {
	text, isText := items[i].(string)
	if _, isMapping := items[i].(map[string]any); isMapping {
		p.secretData = false // a list of mappings under data is an ExternalSecret's, not a Secret's
		p.class = ordinary
	}
	if i == 0 || isText && strings.HasPrefix(text, "-") {
		return p
	}
	flag, _ := items[i-1].(string)
	if strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ") {
		p.class = max(p.class, classify(flag))
	}
	return p
}
