package argocd

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const cascadeFinalizer = "resources-finalizer.argocd.argoproj.io"

var (
	// cascadeFinalizers are the spellings that an Application's controller acts on. It compares them exactly.
	cascadeFinalizers = []string{cascadeFinalizer, cascadeFinalizer + "/foreground", cascadeFinalizer + "/background"}
	hookFinalizers    = []string{
		"pre-delete-finalizer.argocd.argoproj.io", "pre-delete-finalizer.argocd.argoproj.io/cleanup",
		"post-delete-finalizer.argocd.argoproj.io", "post-delete-finalizer.argocd.argoproj.io/cleanup",
	}
)

// finalizersOf returns the resources finalizers of an Application, ApplicationSet or AppProject.
func finalizersOf(object *repograph.Object) []repograph.Finalizer {
	kind := object.ID.GroupKind()
	if !isOwner(kind) && kind != AppProject {
		return nil
	}
	found := readFinalizers(object.Manifest.Finalizers, object.Ref("metadata.finalizers"), kind)
	if set := object.Owner; isSet(set) {
		for i := range found {
			found[i].At = set.Ref(templateField + ".metadata.finalizers").Narrow(found[i].Name)
			if setOf(set.Object.Manifest).TemplatePatch != "" && !slices.Contains(templateFinalizers(set.Object.Manifest), found[i].Name) {
				found[i].At = set.Ref("spec.templatePatch").Narrow(found[i].Name)
			}
			if found[i].Name == cascadeFinalizer && addsFinalizer(set.Object.Manifest) {
				found[i].At, found[i].Implicit = set.Ref("metadata.name"), true
			}
		}
	}
	return found
}

// generatedFinalizers returns the resources finalizers that an ApplicationSet gives to its Applications.
func generatedFinalizers(set *repograph.Object) []repograph.Finalizer {
	if addsFinalizer(set.Manifest) {
		return []repograph.Finalizer{{Name: cascadeFinalizer, At: set.Ref("metadata.name"), Implicit: true}}
	}
	return readFinalizers(templateFinalizers(set.Manifest), set.Ref(templateField+".metadata.finalizers"), Application)
}

func templateFinalizers(set *repograph.Manifest) []string {
	return manifest.Spec[templated](set).Template.Metadata.Finalizers
}

func addsFinalizer(set *repograph.Manifest) bool {
	return len(templateFinalizers(set)) == 0 && !setOf(set).SyncPolicy.PreserveResourcesOnDeletion
}

func readFinalizers(names []string, list repograph.Ref, kind repograph.GroupKind) []repograph.Finalizer {
	var found []repograph.Finalizer
	for _, name := range names {
		f := repograph.Finalizer{Name: name, At: list.Narrow(name)}
		switch {
		case name == cascadeFinalizer || kind == Application && slices.Contains(cascadeFinalizers, name):
		case !resemblesCascade(name):
			continue
		case kind != Application:
			f.Right = cascadeFinalizer
		case strings.Contains(strings.ToLower(name), "back"):
			f.Right = cascadeFinalizer + "/background"
		case strings.Contains(name, "/"):
			f.Right = cascadeFinalizer + "/foreground" // the API server warns about a name that has no path
		default:
			f.Right = cascadeFinalizer
		}
		found = append(found, f)
	}
	return found
}

// resemblesCascade tells an attempt at the resources finalizer from the finalizer of another controller.
func resemblesCascade(name string) bool {
	lower := strings.ToLower(name)
	return !unknown.Has(name) && !slices.Contains(hookFinalizers, name) &&
		(strings.Contains(lower, "resource") && strings.Contains(lower, "argo") || suggest.Nearest(name, cascadeFinalizers) != "")
}

// cascades reports whether deleting an Application deletes its objects, and what makes it so.
func cascades(app *repograph.Object) (repograph.Evidence, bool) {
	for _, f := range finalizersOf(app) {
		switch {
		case f.Right != "":
		case f.Implicit:
			return evidence(f.At, "%s adds the resources finalizer, so deleting one of its Applications deletes its objects", app.Owner.ID.Title()), true
		default:
			return evidence(f.At, "with this finalizer, deleting %s deletes its objects", app.ID.Title()), true
		}
	}
	return repograph.Evidence{}, false
}
