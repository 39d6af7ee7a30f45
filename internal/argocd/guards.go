package argocd

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const preserveField = "preserveResourcesOnDeletion"

// ineffectiveGuards returns the protections of an object that do nothing under Argo CD, as they are
// written or placed. It gives none for an object of another controller.
func ineffectiveGuards(object *repograph.Object) []repograph.Mistake {
	var mistakes []repograph.Mistake
	switch {
	case isSet(object.Owner):
		return nil // its template is reported, once
	case object.ID.GroupKind() == ApplicationSet:
		mistakes = ineffectivePreserve(object)
	case object.ID.GroupKind() == Application:
		if at, isWritten := preserveIn(manifest.Spec[placedPolicy](object.Manifest), object, "spec"); isWritten {
			mistakes = append(mistakes, repograph.Mistake{
				At:      at,
				Message: preserveField + " is a field of an ApplicationSet, so it protects nothing in " + object.ID.Title(),
				Help:    "to keep its objects when it is deleted, leave out the resources finalizer",
			})
		}
	}
	if object.Owner != nil && object.Owner.Engine == repograph.ArgoCD {
		mistakes = append(mistakes, misplacedGuards(object)...)
	}
	return mistakes
}

type placedPolicy struct {
	SyncPolicy                  looseFields     `json:"syncPolicy"`
	PreserveResourcesOnDeletion json.RawMessage `json:"preserveResourcesOnDeletion"`
	Template                    struct {
		Spec     *placedPolicy `json:"spec"`
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	} `json:"template"`
}

type looseFields map[string]json.RawMessage

func (f looseFields) preserves() bool { return string(f[preserveField]) == "true" }

// preserveOption returns the sync option that tries to turn preserveResourcesOnDeletion on, or "".
func preserveOption(written options) string {
	i := slices.IndexFunc(written, func(option string) bool { return strings.EqualFold(option, preserveField+"=true") })
	if i < 0 {
		return ""
	}
	return written[i]
}

// preserveIn finds preserveResourcesOnDeletion in the spec of an Application, which is at some field of an object.
func preserveIn(spec *placedPolicy, object *repograph.Object, field string) (_ repograph.Ref, isWritten bool) {
	if spec == nil {
		return repograph.Ref{}, false
	}
	if option := preserveOption(convert[options](spec.SyncPolicy["syncOptions"])); option != "" {
		return object.Ref(field + ".syncPolicy.syncOptions").Narrow(option), true
	}
	if spec.SyncPolicy.preserves() {
		return object.Ref(field + ".syncPolicy." + preserveField), true
	}
	return object.Ref(field + "." + preserveField), string(spec.PreserveResourcesOnDeletion) == "true"
}

func ineffectivePreserve(set *repograph.Object) []repograph.Mistake {
	spec, title := manifest.Spec[placedPolicy](set.Manifest), set.ID.Title()
	if spec.SyncPolicy.preserves() {
		if written := generatedFinalizers(set); len(written) > 0 && written[0].Right == "" {
			return []repograph.Mistake{{
				At:      written[0].At,
				Message: preserveField + " does not remove a finalizer that the template lists, so deleting an Application of " + title + " still deletes its objects",
				Help:    "remove the finalizer from the template",
			}}
		}
		return nil
	}
	at, isWritten := preserveIn(spec.Template.Spec, set, templateField+".spec")
	if !isWritten {
		at, isWritten = preserveIn(spec, set, "spec")
	}
	if !isWritten {
		return nil
	}
	return []repograph.Mistake{{
		At: at, Message: preserveField + " is not read here, so deleting an Application of " + title + " still deletes its objects",
		Help: "move it to `spec.syncPolicy` of the ApplicationSet",
	}}
}

func misplacedGuards(object *repograph.Object) []repograph.Mistake {
	m := object.Manifest
	if object.Handling.Guarded || object.Handling.OutlivesOwner {
		return nil
	}
	mistake := func(field, what string, guard repograph.Annotation) []repograph.Mistake {
		return []repograph.Mistake{{
			At: object.Ref(field), Message: what + ", so it does not protect " + object.ID.Title(),
			Help: "give the object itself " + theAnnotation(guard),
		}}
	}
	for _, key := range slices.Sorted(maps.Keys(m.Annotations)) {
		if key != syncOptionsAnnotation && strings.HasPrefix(key, syncOptionsAnnotation) {
			return mistake(annotationField(key), "a part of the option is in the annotation's key", pruneGuard)
		}
	}
	const fluxGuard = "kustomize.toolkit.fluxcd.io/prune"
	switch {
	case preserveOption(listIn(m, syncOptionsAnnotation)) != "":
		return mistake(annotationField(syncOptionsAnnotation), preserveField+" is no sync option", cascadeGuard)
	case holdsGuard(m.Labels):
		return mistake("metadata.labels["+syncOptionsAnnotation+"]", "Argo CD reads sync options from annotations, not labels", repograph.Annotation{Key: syncOptionsAnnotation, Value: m.Labels[syncOptionsAnnotation]})
	case m.Labels[helm.Keep.Key] == helm.Keep.Value:
		return mistake("metadata.labels["+helm.Keep.Key+"]", "the keep policy is read from annotations, not labels", helm.Keep)
	case m.Annotations[fluxGuard] == "disabled":
		return mistake(annotationField(fluxGuard), "this guard is Flux's, and Argo CD applies the object", pruneGuard)
	case object.ID.Group == "apps" && bytes.Contains(m.JSON, []byte(syncOptionsAnnotation)) && holdsGuard(manifest.Spec[placedPolicy](m).Template.Metadata.Annotations):
		return mistake("spec.template."+annotationField(syncOptionsAnnotation), "this annotates the pods", pruneGuard)
	}
	return nil
}

func holdsGuard(markers map[string]string) bool {
	written := listIn(&repograph.Manifest{Annotations: markers}, syncOptionsAnnotation)
	return slices.ContainsFunc([]repograph.Annotation{pruneGuard, cascadeGuard}, func(guard repograph.Annotation) bool { return written.has(guard.Value) })
}
