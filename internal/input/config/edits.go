package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Edits says how two configs differ, one line for each entry: "adds `exclude: apps/**`".
// Comments, order and layout do not count. A config that can't be read counts as empty.
func Edits(before, after []byte) []string {
	was, is := entriesOf(before), entriesOf(after)
	var edits []string
	for _, label := range slices.Sorted(maps.Keys(is)) {
		if old, existed := was[label]; !existed {
			edits = append(edits, "adds `"+label+"`")
		} else if old != is[label] {
			edits = append(edits, "changes `"+label+"`")
		}
	}
	for _, label := range slices.Sorted(maps.Keys(was)) {
		if _, stays := is[label]; !stays {
			edits = append(edits, "removes `"+label+"`")
		}
	}
	return edits
}

// entriesOf maps a label for each item of each setting to all that the item says.
func entriesOf(data []byte) map[string]string {
	var settings map[string]any
	if document, err := onlyDocument(data); err == nil {
		_ = document.Decode(&settings) // anything but a mapping has no settings
	}
	delete(settings, "version")
	entries := map[string]string{}
	for key, setting := range settings {
		switch setting := setting.(type) {
		case []any:
			for _, item := range setting {
				entries[key+": "+labelOf(item)] += oneLine(item)
			}
		case map[string]any:
			for name, value := range setting {
				entries[key+"."+name+": "+oneLine(value)] = ""
			}
		}
	}
	return entries
}

// labelOf gives only the name of a root, a cluster or a check, since its values may be long or secret.
func labelOf(item any) string {
	if fields, isMapping := item.(map[string]any); isMapping {
		if name := cmp.Or(fields["name"], fields["path"]); name != nil {
			return fmt.Sprint(name)
		}
	}
	return oneLine(item)
}

var asFlowYAML = strings.NewReplacer(`":`, ": ", `,"`, ", ", `\"`, `"`, `"`, "", "`", "'")

func oneLine(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil { // a key that is no string
		return fmt.Sprint(value)
	}
	return asFlowYAML.Replace(string(encoded))
}
