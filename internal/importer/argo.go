package importer

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/plugin"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const secretTypeLabel = "argocd.argoproj.io/secret-type" //nolint:gosec // the name of a label

// recordedSettings matches the keys that decide what Argo CD renders, permits or deletes. The others are about logins and looks.
var recordedSettings = regexp.MustCompile(`^(application\.(instanceLabelKey|namespaces|resourceTrackingMethod)` +
	`|applicationsetcontroller\.(policy|namespaces|enable\.policy\.override|enable\.new\.git\.file\.globbing)` +
	`|globalProjects|kustomize\.buildOptions(\..+)?|resource\.customizations\.(ignoreDifferences\..+|health\._?PersistentVolumeClaim))$`)

func isArgoSettings(m *repograph.Manifest) bool {
	return m.Name == "argocd-cm" || m.Name == "argocd-cmd-params-cm"
}

func (s *Snapshot) argoSettings() map[string]string {
	settings := map[string]string{}
	for _, m := range s.ofKind(repograph.ConfigMap) {
		if isArgoSettings(m) {
			maps.Copy(settings, dataOf(m).Data)
		}
	}
	maps.DeleteFunc(settings, func(key, value string) bool { return value == "" || !recordedSettings.MatchString(key) })
	return settings
}

// recordArgo also records what git makes, since that is mostly encrypted or comes from a remote chart.
func (r *recorder) recordArgo() {
	argo := &r.file.Argo
	argo.Settings, argo.Plugins, argo.Clusters = r.hideTexts(r.argoSettings()), r.plugins(), map[imports.Key]imports.Cluster{}
	for _, secret := range r.ofKind(repograph.Secret) {
		switch secret.Labels[secretTypeLabel] {
		case "cluster":
			if cluster := r.cluster(secret); cluster.Server != "" {
				argo.Clusters[keyOf(secret)] = cluster
			}
		case "repository":
			if secretValue(secret, "project") != "" {
				argo.ScopedRepositories = append(argo.ScopedRepositories, keyOf(secret))
			}
		}
	}
}

func secretValue(secret *repograph.Manifest, key string) string {
	value, _ := base64.StdEncoding.DecodeString(dataOf(secret).Data[key]) // the API server has checked it
	return strings.TrimSpace(cmp.Or(dataOf(secret).StringData[key], string(value)))
}

// cluster reads the three keys of a Secret that say which cluster it is. It never reads config, which holds the login.
func (r *recorder) cluster(secret *repograph.Manifest) imports.Cluster {
	identity := r.hideTexts(map[string]string{
		"name": secretValue(secret, "name"), "server": strings.TrimSuffix(secretValue(secret, "server"), "/"), "project": secretValue(secret, "project"),
	})
	labels, annotations := maps.Clone(secret.Labels), maps.Clone(secret.Annotations)
	delete(labels, secretTypeLabel)
	maps.DeleteFunc(annotations, isAboutSecret)
	return imports.Cluster{
		Name: string(cmp.Or(identity["name"], identity["server"])), Server: string(identity["server"]), Project: string(identity["project"]),
		Labels: r.hideTexts(labels), Annotations: r.hideTexts(annotations),
	}
}

// toolAnnotation matches the keys under which tools keep a copy or a digest of an object, packed or not, or their own state.
var toolAnnotation = regexp.MustCompile(`(?i)/.*(applied|original|checksum|hash|refresh|tracking-id)`)

// isAboutSecret reports whether an annotation describes a cluster's Secret, and not the cluster.
func isAboutSecret(key, value string) bool {
	return toolAnnotation.MatchString(key) || strings.Contains(value, "apiVersion")
}

// plugins finds the definitions in the ConfigMaps of Argo CD's namespace. One that is built into an image stays unknown.
func (r *recorder) plugins() map[string]imports.Plugin {
	configMaps, isHome := r.ofKind(repograph.ConfigMap), map[string]bool{"argocd": true}
	for _, m := range configMaps {
		isHome[m.Namespace] = isHome[m.Namespace] || isArgoSettings(m)
	}
	plugins := map[string]imports.Plugin{}
	for _, m := range slices.DeleteFunc(configMaps, func(m *repograph.Manifest) bool { return !isHome[m.Namespace] }) {
		text, _ := json.Marshal(dataOf(m).Data) // they are strings
		for _, d := range plugin.Definitions("", source.Parse(text)) {
			name := d.Name
			if _, isTaken := plugins[name]; isTaken && d.Version != "" {
				name += "-" + d.Version
			}
			scripts := r.hideTexts(map[string]string{"init": d.Init, "generate": d.Generate, "discover": d.DiscoverScript})
			plugins[name] = imports.Plugin{
				Version: d.Version, Discover: d.Discover, Init: scripts["init"], Generate: scripts["generate"], DiscoverScript: scripts["discover"],
			}
		}
	}
	return plugins
}
