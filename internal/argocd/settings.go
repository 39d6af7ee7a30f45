package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The ConfigMaps that hold Argo CD's settings.
const (
	settingsMap   = "argocd-cm"
	parametersMap = "argocd-cmd-params-cm"
)

// The keys of the settings that decide what Argo CD does. Those that end in a dot are followed by a kind.
const (
	buildOptionsSetting   = "kustomize.buildOptions"
	inClusterSetting      = "cluster.inClusterEnabled"
	customizationsSetting = "resource.customizations"
	ignoreSetting         = customizationsSetting + ".ignoreDifferences."
	healthSetting         = customizationsSetting + ".health."

	appNamespacesSetting  = "application.namespaces"
	setNamespacesSetting  = "applicationsetcontroller.namespaces"
	newGlobbingSetting    = "applicationsetcontroller.enable.new.git.file.globbing"
	policySetting         = "applicationsetcontroller.policy"
	policyOverrideSetting = "applicationsetcontroller.enable.policy.override"
)

// configMapOf returns the name of the ConfigMap in which a setting belongs.
func configMapOf(key string) string {
	if strings.HasPrefix(key, "application") {
		return parametersMap
	}
	return settingsMap
}

// setting is what git and the import tell of one of Argo CD's settings.
type setting struct {
	// values has more than one entry where several files set it, and nothing tells which of them counts.
	values []string
	// premise is that the setting has one of those values, or none.
	premise repograph.Assumption
	// isSeen is set if git or the import has the place where it would be set.
	isSeen bool
}

// value returns the only value, or "".
func (s setting) value() string {
	if len(s.values) != 1 {
		return ""
	}
	return s.values[0]
}

// mayBe reports whether some value passes a test, or is unknown.
func (s setting) mayBe(test func(string) bool) bool {
	return slices.ContainsFunc(s.values, func(value string) bool { return unknown.Has(value) || test(value) })
}

// setting looks for a setting in the ConfigMap that git applies, then wherever else git has it, and then in the import.
func (r *renderer) setting(key string) setting {
	name := configMapOf(key)
	s := setting{premise: repograph.Assumption{
		Kind: repograph.AssumedSetting, Subject: key,
		Message: key + " is not set outside git", Evidence: "git does not set it",
	}}
	applied := r.appliedSettings(name)
	if value := applied[key]; value != "" {
		s.values, s.premise.Answer = []string{value}, repograph.Yes
	}
	s.isSeen = applied != nil
	for _, written := range scan(r.rev).Settings {
		s.isSeen = s.isSeen || written.Key == name
		// What is written for a ConfigMap that was rendered is in it already, or is meant for another Argo CD.
		if written.Key == key && (applied == nil || written.IsFlag) && !slices.Contains(s.values, written.Value) {
			s.values, s.premise.Evidence = append(s.values, written.Value), written.File+" sets it"
		}
	}
	imported := r.imported()
	if len(s.values) > 0 || imported.Versions.Argo == "" && len(imported.Argo.Settings) == 0 {
		return s
	}
	if value := imported.Argo.Settings[key]; value != "" {
		s.values = []string{value}
	}
	s.premise, s.isSeen = imported.StillHolds(key), true
	return s
}

// appliedSettings returns the data of one of Argo CD's ConfigMaps, or nil if git does not apply it.
func (r *renderer) appliedSettings(name string) map[string]string {
	if r.live == nil {
		return nil
	}
	m := r.live.Find(repograph.ConfigMap.Named(r.owner.ID.Cluster, r.topOwner().ID.Namespace, name))
	if m == nil || m.Origin.Imported != "" {
		return nil
	}
	data := map[string]string{}
	for key, value := range manifest.Child(manifest.FieldsOf(m), "data") {
		data[key] = fmt.Sprint(cmp.Or(value, any("")))
	}
	return data
}

// topOwner returns the highest Application or ApplicationSet above the owner in its cluster, or the owner itself.
// It is taken to be in the namespace of Argo CD.
func (r *renderer) topOwner() *repograph.Owner {
	top := r.owner
	for parent := top.Parent(); parent != nil && isOwner(parent.ID.GroupKind()) && parent.ID.Cluster == top.ID.Cluster; parent = top.Parent() {
		top = parent
	}
	return top
}

// deployed returns a renderer that sees base, or nil unless this one sees head.
func (r *renderer) deployed() *renderer {
	if r.live == nil {
		return nil
	}
	rev, live := r.live.Deployed()
	if live == nil {
		return nil
	}
	return &renderer{rev: rev, live: live, owner: r.owner}
}

// customizations returns the entries of resource.customizations, which hold for every Application. Those in git win over the import's.
func (r *renderer) customizations(prefix string) []writtenSetting {
	var found []writtenSetting
	for _, written := range scan(r.rev).Settings {
		if strings.HasPrefix(written.Key, prefix) {
			found = append(found, written)
		}
	}
	if len(found) > 0 {
		return found
	}
	for key, value := range r.imported().Argo.Settings {
		if strings.HasPrefix(key, prefix) {
			found = append(found, writtenSetting{Key: key, Value: value})
		}
	}
	slices.SortFunc(found, func(a, b writtenSetting) int { return strings.Compare(a.Key, b.Key) })
	return found
}

// handler returns how an Application treats its objects, under the version and the settings of its Argo CD.
func (r *renderer) handler(spec *appSpec) handler {
	h := handler{spec: spec, version: cmp.Or(r.rev.Versions[repograph.ArgoCD], r.imported().Versions.Argo)}
	for _, written := range r.customizations(ignoreSetting) {
		h.systemIgnores = append(h.systemIgnores, systemIgnoreRule(strings.TrimPrefix(written.Key, ignoreSetting), written.Value))
	}
	h.hasOwnClaimHealth = slices.ContainsFunc(r.customizations(customizationsSetting), func(written writtenSetting) bool {
		if written.Key == customizationsSetting { // the older form has all kinds in one value
			return strings.Contains(written.Value, repograph.Claim.Kind)
		}
		return strings.HasPrefix(written.Key, healthSetting) && strings.HasSuffix(written.Key, repograph.Claim.Kind)
	})
	return h
}

// setPolicy is what a set may do to its Applications, spelt as in applicationsSync.
type setPolicy string

func (p setPolicy) updates() bool { return p != "create-only" && p != "create-delete" }

func (p setPolicy) deletes() bool { return p != "create-only" && p != "create-update" }

// policyOf returns the policy of a set. That of the controller wins, unless it lets sets override it.
func (r *renderer) policyOf(spec *setSpec) setPolicy {
	general, override := r.setting(policySetting).value(), r.setting(policyOverrideSetting).value()
	policy := setPolicy(general)
	if override == "true" || override == "" && general == "" {
		policy = setPolicy(cmp.Or(spec.SyncPolicy.ApplicationsSync, general))
	}
	if general == "" || policy.deletes() {
		return policy
	}
	// The controller reads its policy when it starts, so one that comes with the change protects nothing yet.
	if deployed := r.deployed(); deployed != nil {
		return deployed.policyOf(spec)
	}
	return policy
}
