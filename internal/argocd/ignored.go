package argocd

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// ignoreRule is an entry of ignoreDifferences.
type ignoreRule struct {
	Group             string   `json:"group"`
	Kind              string   `json:"kind"`
	Name              string   `json:"name"`
	Namespace         string   `json:"namespace"`
	JSONPointers      []string `json:"jsonPointers"`
	JQPathExpressions []string `json:"jqPathExpressions"`

	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// systemIgnoreRule reads the setting for a subject, which is GROUP_KIND, KIND or all.
func systemIgnoreRule(subject, setting string) (rule ignoreRule) {
	_ = yaml.Unmarshal([]byte(setting), &rule) // one that Argo CD can't read ignores nothing
	if group, kind, hasGroup := strings.Cut(subject, "_"); hasGroup {
		rule.Group, rule.Kind = group, kind
	} else if rule.Kind = subject; subject == "all" {
		rule.Group, rule.Kind = "*", "*"
	}
	return rule
}

// keptFields returns the fields into which a sync copies the live values before it applies an object.
// A rule for some items of a list is taken for all of them.
func (h handler) keptFields(id repograph.ID) (fields []repograph.Path) {
	// With ApplyOutOfSyncOnly, an object that differs only in such fields is not sent at all.
	if options := h.spec.SyncPolicy.SyncOptions; !options.has("RespectIgnoreDifferences=true") && !options.has("ApplyOutOfSyncOnly=true") {
		return nil
	}
	for _, rule := range slices.Concat(h.spec.IgnoreDifferences, h.systemIgnores) {
		if !rule.takesKind(id) || !rule.takesName(id) {
			continue
		}
		for _, pointer := range rule.JSONPointers {
			fields = append(fields, repograph.Path("").Key(pointerKeys(pointer)...))
		}
		for _, expression := range rule.JQPathExpressions {
			fields = append(fields, repograph.Path("").Key(jqKeys(expression)...))
		}
	}
	return slices.DeleteFunc(fields, func(field repograph.Path) bool { return field == "" })
}

func holdsPodTemplate(field repograph.Path) bool {
	return repograph.Path("spec.template.spec").Within(field)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func pointerKeys(pointer string) (keys []string) {
	for key := range strings.SplitSeq(pointer, "/") {
		if strings.Trim(key, "0123456789") != "" {
			keys = append(keys, pointerEscapes.Replace(key))
		}
	}
	return keys
}

// jqKeys returns the keys along a jq path. A function such as select only chooses among items, and is passed over.
func jqKeys(expression string) []string {
	query, err := gojq.Parse(expression)
	if err != nil {
		return nil // Argo CD can't use it either
	}
	return queryKeys(query)
}

func queryKeys(query *gojq.Query) (keys []string) {
	switch {
	case query == nil || query.Term == nil && query.Op != gojq.OpPipe:
		return nil
	case query.Term == nil:
		return append(queryKeys(query.Left), queryKeys(query.Right)...)
	}
	keys = append(queryKeys(query.Term.Query), indexKey(query.Term.Index)...)
	for _, suffix := range query.Term.SuffixList {
		keys = append(keys, indexKey(suffix.Index)...)
	}
	return keys
}

// indexKey returns the key of .key, ."key" or .["key"], and nothing for a position in a list.
func indexKey(index *gojq.Index) []string {
	switch {
	case index == nil:
	case index.Name != "":
		return []string{index.Name}
	case index.Str != nil:
		return []string{index.Str.Str}
	case index.Start != nil && index.Start.Term != nil && index.Start.Term.Str != nil:
		return []string{index.Start.Term.Str.Str}
	}
	return nil
}
