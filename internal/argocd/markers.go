package argocd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The annotations that Argo CD reads.
const (
	annotationPrefix       = "argocd.argoproj.io/"
	syncOptionsAnnotation  = annotationPrefix + "sync-options"
	hookAnnotation         = annotationPrefix + "hook"
	deletePolicyAnnotation = annotationPrefix + "hook-delete-policy"
	waveAnnotation         = annotationPrefix + "sync-wave"
	helmHookAnnotation     = "helm.sh/hook"
	helmPolicyAnnotation   = "helm.sh/hook-delete-policy"
)

var (
	pruneGuard   = repograph.Annotation{Key: syncOptionsAnnotation, Value: "Prune=false"}
	cascadeGuard = repograph.Annotation{Key: syncOptionsAnnotation, Value: "Delete=false"}
	replaceJob   = repograph.Annotation{Key: syncOptionsAnnotation, Value: "Force=true,Replace=true"}
)

func annotationField(key string) string { return "metadata.annotations[" + key + "]" }

// options is a list of settings such as Prune=false. They are case-sensitive.
type options []string

func listIn(m *repograph.Manifest, annotation string) options {
	var list options
	for item := range strings.SplitSeq(m.Annotations[annotation], ",") {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

func (o options) has(option string) bool { return slices.Contains(o, option) }

func (o options) value(name string) string {
	for _, option := range o {
		if value, found := strings.CutPrefix(option, name+"="); found {
			return value
		}
	}
	return ""
}

// The hook types and delete policies, and those of Helm that stand for them.
const (
	preDelete          = "PreDelete"
	postDelete         = "PostDelete"
	skipHook           = "Skip"
	beforeHookCreation = "BeforeHookCreation"
	hookSucceeded      = "HookSucceeded"
	hookFailed         = "HookFailed"
)

var (
	hookTypes      = []string{"PreSync", "Sync", "PostSync", "SyncFail", skipHook, preDelete, postDelete}
	deletePolicies = []string{beforeHookCreation, hookSucceeded, hookFailed}
	helmSpellings  = map[string]string{
		"pre-install": "PreSync", "pre-upgrade": "PreSync", "post-install": "PostSync", "post-upgrade": "PostSync",
		"pre-delete": preDelete, "post-delete": postDelete,
		"before-hook-creation": beforeHookCreation, "hook-succeeded": hookSucceeded, "hook-failed": hookFailed,
	}
)

// recognised returns the known words of an annotation of Argo CD's and of its counterpart of Helm's.
func recognised(m *repograph.Manifest, annotation, helmAnnotation string, known []string) options {
	words := listIn(m, annotation)
	for _, word := range listIn(m, helmAnnotation) {
		words = append(words, helmSpellings[word])
	}
	return slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(known, word) })
}

func isHook(m *repograph.Manifest) bool {
	_, marked := m.Annotations[hookAnnotation]
	return marked || m.Annotations[helmHookAnnotation] != "" && m.Annotations[helmHookAnnotation] != "crd-install"
}

func (argo) IsNeverPatched(m *repograph.Manifest) bool {
	return isHook(m) || listIn(m, syncOptionsAnnotation).has("Force=true")
}

// phasesOf returns the phases in which a hook runs. One that has none is never applied.
func phasesOf(m *repograph.Manifest) options {
	if slices.Equal(listIn(m, hookAnnotation), options{skipHook}) {
		return nil
	}
	return recognised(m, hookAnnotation, helmHookAnnotation, hookTypes)
}

// isDiscardedHook reports whether an object is a hook of no known type, which Argo CD takes out of the wanted objects. It keeps one with Skip.
func isDiscardedHook(m *repograph.Manifest) bool {
	return isHook(m) && len(recognised(m, hookAnnotation, helmHookAnnotation, hookTypes)) == 0
}

func hasKeep(m *repograph.Manifest) bool { return listIn(m, helm.Keep.Key).has(helm.Keep.Value) }

func waveOf(m *repograph.Manifest) int {
	wave, _ := strconv.Atoi(m.Annotations[waveAnnotation]) // what is no number is wave 0
	return wave
}

// excludedKinds are those that Argo CD's stock settings never apply or prune.
var excludedKinds = []repograph.GroupKind{
	{Kind: "Endpoints"}, {Group: "discovery.k8s.io", Kind: "EndpointSlice"}, {Group: "coordination.k8s.io", Kind: "Lease"},
	{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}, {Group: "cert-manager.io", Kind: "CertificateRequest"},
}
