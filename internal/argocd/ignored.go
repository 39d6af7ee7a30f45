package argocd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// keptFields gives the fields into which a sync copies the live values before it applies an object.
// A rule for some items of a list is taken for all of them.
func (h handler) keptFields(id repograph.ID) (fields [][]string) {
	if !h.spec.SyncPolicy.SyncOptions.has("RespectIgnoreDifferences=true") {
		return nil
	}
	for _, rule := range h.spec.IgnoreDifferences {
		if !globMatches(rule.Kind, id.Kind) || rule.Group != id.Group && !globMatches(rule.Group, id.Group) ||
			cmp.Or(rule.Name, id.Name) != id.Name || cmp.Or(rule.Namespace, id.Namespace) != id.Namespace {
			continue
		}
		for _, pointer := range rule.JSONPointers {
			fields = append(fields, pointerKeys(pointer))
		}
		for _, expression := range rule.JQPathExpressions {
			fields = append(fields, jqKeys(expression))
		}
	}
	return slices.DeleteFunc(fields, func(keys []string) bool { return len(keys) == 0 })
}

func holdsPodTemplate(keys []string) bool {
	podSpec := []string{"spec", "template", "spec"}
	return len(keys) <= len(podSpec) && slices.Equal(keys, podSpec[:len(keys)])
}

var (
	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")
	jqSelect       = regexp.MustCompile(`select\([^|]*\)`)
	jqKey          = regexp.MustCompile(`"([^"]+)"|\.(\w+)`)
)

func pointerKeys(pointer string) (keys []string) {
	for key := range strings.SplitSeq(pointer, "/") {
		if strings.Trim(key, "0123456789") != "" {
			keys = append(keys, pointerEscapes.Replace(key))
		}
	}
	return keys
}

func jqKeys(expression string) (keys []string) {
	for _, key := range jqKey.FindAllStringSubmatch(jqSelect.ReplaceAllString(expression, ""), -1) {
		keys = append(keys, key[1]+key[2])
	}
	return keys
}
