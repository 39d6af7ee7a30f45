package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// writtenSetting is a setting of Argo CD in some file. A Key that is the name of one of Argo CD's ConfigMaps
// only says that the file configures it.
type writtenSetting struct {
	Key, Value, File string
	// IsFlag is set for an argument or a variable of a container, which does not go through a ConfigMap.
	IsFlag bool
}

// flagSettings gives the setting that each flag and variable of Argo CD's programs stands for.
var flagSettings = map[string]string{
	"--application-namespaces":       appNamespacesSetting,
	"--applicationset-namespaces":    setNamespacesSetting,
	"--enable-new-git-file-globbing": newGlobbingSetting,

	"ARGOCD_APPLICATION_NAMESPACES":                                 appNamespacesSetting,
	"ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES":                   setNamespacesSetting,
	"ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_NEW_GIT_FILE_GLOBBING": newGlobbingSetting,
	"ARGOCD_APPLICATIONSET_CONTROLLER_POLICY":                       policySetting,
	"ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_POLICY_OVERRIDE":       policyOverrideSetting,
}

// settingWords has a part of everything that settingSearch looks for.
var settingWords = []string{
	buildOptionsSetting, inClusterSetting, customizationsSetting, appNamespacesSetting, "applicationsetcontroller.", "argocd-cm", "ArgoCD",
	"ARGOCD_APPLICATION", "--application", "--enable-new-git", `"configs":`, "configs:",
}

func isSettingKey(key string) bool {
	plain := []string{inClusterSetting, appNamespacesSetting, setNamespacesSetting, newGlobbingSetting, policySetting, policyOverrideSetting}
	return slices.Contains(plain, key) || strings.HasPrefix(key, buildOptionsSetting) || strings.HasPrefix(key, customizationsSetting)
}

// settingsIn finds the settings in a file. Argo CD mostly comes from a remote chart or base, so they are read wherever
// they are written: in its ConfigMaps, the values of its chart, a patch, a generator's literals or the operator's resource.
func settingsIn(file string, content *sourcefile.Content) []writtenSetting {
	search := settingSearch{file: file, seen: map[string]bool{}}
	search.visitContent(content)
	return search.found
}

type settingSearch struct {
	file  string
	found []writtenSetting
	// seen holds the strings that were parsed, since aliases can repeat them without bound.
	seen map[string]bool
}

func (s *settingSearch) add(key string, value any, isFlag bool) {
	if value == nil || value == "" {
		return
	}
	written := writtenSetting{Key: key, Value: fmt.Sprint(value), File: s.file, IsFlag: isFlag}
	if !slices.Contains(s.found, written) {
		s.found = append(s.found, written)
	}
}

func (s *settingSearch) visitContent(content *sourcefile.Content) {
	for document := range content.Mentioning(settingWords...) {
		s.visit(document)
	}
}

func (s *settingSearch) visit(value any) {
	switch value := value.(type) {
	case manifest.Fields:
		s.visitMapping(value)
	case []any:
		for i, item := range value {
			s.visitItem(item, value[i+1:])
			s.visit(item)
		}
	case string:
		// Inline values and patches are YAML in a string.
		mentions := func(word string) bool { return strings.Contains(value, word) }
		if strings.Contains(value, ":") && !s.seen[value] && slices.ContainsFunc(settingWords, mentions) {
			s.seen[value] = true
			s.visitContent(sourcefile.Parse([]byte(value)))
		}
	}
}

func (s *settingSearch) visitMapping(fields manifest.Fields) {
	text := func(key string) string {
		value, _ := fields[key].(string)
		return value
	}
	metadata, _ := fields["metadata"].(manifest.Fields)
	configs, _ := fields["configs"].(manifest.Fields)
	if _, isChartValues := configs["cm"].(manifest.Fields); isChartValues || text("kind") == "ConfigMap" && metadata["name"] == settingsMap {
		s.add(settingsMap, true, false)
	}
	if spec, _ := fields["spec"].(manifest.Fields); text("kind") == "ArgoCD" {
		s.visitOperatorSpec(spec)
	}
	if key := flagSettings[text("name")]; key != "" {
		s.add(key, fields["value"], true)
	}
	if key, isPatch := strings.CutPrefix(text("path"), "/data/"); isPatch && isSettingKey(key) {
		s.add(key, fields["value"], false)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if isSettingKey(key) {
			s.add(key, fields[key], false)
		} else {
			s.visit(fields[key])
		}
	}
}

// visitItem reads an item of a list that is KEY=VALUE or a flag. The value of a flag may be the next item.
func (s *settingSearch) visitItem(item any, rest []any) {
	text, _ := item.(string)
	name, value, hasValue := strings.Cut(text, "=")
	switch key := flagSettings[name]; {
	case isSettingKey(name):
		s.add(name, strings.Trim(value, `"'`), false)
	case key == "":
	case hasValue:
		s.add(key, value, true)
	case key == newGlobbingSetting:
		s.add(key, true, true)
	case len(rest) > 0:
		s.add(key, rest[0], true)
	}
}

func (s *settingSearch) visitOperatorSpec(written manifest.Fields) {
	spec := convert[struct {
		KustomizeBuildOptions string
		SourceNamespaces      []string
		ApplicationSet        struct{ SourceNamespaces []string }
		ResourceHealthChecks  []struct{ Kind, Check string }
	}](written)
	s.add(settingsMap, true, false)
	s.add(buildOptionsSetting, spec.KustomizeBuildOptions, false)
	s.add(appNamespacesSetting, strings.Join(spec.SourceNamespaces, ","), false)
	s.add(setNamespacesSetting, strings.Join(spec.ApplicationSet.SourceNamespaces, ","), false)
	for _, health := range spec.ResourceHealthChecks {
		s.add(healthSetting+health.Kind, health.Check, false)
	}
}
