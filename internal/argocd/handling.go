package argocd

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// handler says how one Application treats its objects.
type handler struct {
	spec *appSpec
	// version is Argo CD's, or empty for the newest.
	version string
	// systemIgnores are the ignoreDifferences of argocd-cm.
	systemIgnores []ignoreRule
	// hasOwnClaimHealth is set if argocd-cm says when a claim is healthy, which is how a Pending one is let pass.
	hasOwnClaimHealth bool
}

func (h handler) since(version string) bool {
	if h.version == "" {
		return true
	}
	running, err := semver.NewVersion(h.version)
	return err != nil || !running.LessThan(semver.MustParse(version))
}

// option returns the Prune or Delete option of an object, which beats its Application's.
func (h handler) option(m *repograph.Manifest, name string) string {
	value := listIn(m, syncOptionsAnnotation).value(name)
	if value == "" && h.since("3.4") {
		value = h.spec.SyncPolicy.SyncOptions.value(name)
	}
	if value == "confirm" && !h.since("2.14") {
		return ""
	}
	return value
}

// enabled reports whether a sync option is on for an object, by its own annotation or by its Application.
func (h handler) enabled(m *repograph.Manifest, name string) bool {
	own := listIn(m, syncOptionsAnnotation)
	optsOut := own.has(name+"=false") && name != "Replace" // an object can't undo that one
	return own.has(name+"=true") || h.spec.SyncPolicy.SyncOptions.has(name+"=true") && !optsOut
}

func (h handler) handle(object *repograph.Object) repograph.Handling {
	m, kind := object.Manifest, object.ID.GroupKind()
	if isHook(m) && len(phasesOf(m)) == 0 || slices.Contains(excludedKinds, kind) && h.since("3.0") {
		return repograph.Handling{Guarded: true, OutlivesOwner: true, Update: repograph.Skipped, Apply: repograph.NeverApplied}
	}
	prune, remove := h.option(m, "Prune"), h.option(m, "Delete")
	var handling repograph.Handling
	if isHook(m) {
		handling = hookUpdate(object)
		handling.RemovedAfterRun = recognised(m, deletePolicyAnnotation, helmPolicyAnnotation, deletePolicies).has(hookSucceeded)
	} else {
		handling = h.update(object)
		handling.KeptFields = h.keptFields(object.ID)
		handling.SentOnlyIfChanged = h.spec.SyncPolicy.SyncOptions.has("ApplyOutOfSyncOnly=true")
		handling.Restored = h.spec.syncsItself() && h.spec.SyncPolicy.Automated.SelfHeal
	}
	if h.enabled(m, "ServerSideApply") {
		handling.Apply = repograph.ServerSideApply
	}
	handling.KeepsCopy = handling.Apply == repograph.ClientSideApply && !h.enabled(m, "Replace") && !object.Owner.Assumed
	handling.SkipsValidation = listIn(m, syncOptionsAnnotation).has("Validate=false") || h.spec.SyncPolicy.SyncOptions.has("Validate=false")
	handling.Order, handling.UnstableFields = h.order(m), h.unstableFields(object)
	handling.RecreatedOnRun = handling.RecreatedOnRun && handling.Order.Phase != repograph.OutsideSync && kind != repograph.CRD
	isManagedNamespace := kind == repograph.Namespace && object.ID.Name == h.spec.Destination.Namespace && h.spec.SyncPolicy.ManagedNamespaceMetadata != nil
	// Confirmation counts as a guard: nothing goes until a person agrees.
	handling.Guarded = kind == repograph.CRD || isHook(m) || prune == "false" || prune == "confirm" || isManagedNamespace
	handling.OutlivesOwner = kind == repograph.CRD || object.ID == object.Owner.ID ||
		remove == "false" && h.since("2.7") || hasKeep(m) && h.since("2.8") || remove == "confirm" || prune == "confirm"
	return handling
}

func hookUpdate(object *repograph.Object) repograph.Handling {
	m := object.Manifest
	policies := recognised(m, deletePolicyAnnotation, helmPolicyAnnotation, deletePolicies)
	own := listIn(m, syncOptionsAnnotation)
	if len(policies) == 0 || policies.has(beforeHookCreation) || policies.has(hookSucceeded) && policies.has(hookFailed) ||
		m.NameVaries || own.has("Force=true") && own.has("Replace=true") {
		field := annotationField(hookAnnotation)
		if m.Annotations[hookAnnotation] == "" {
			field = annotationField(helmHookAnnotation)
		}
		why := evidence(object.Ref(field), "Argo CD deletes a hook and creates it again on each sync")
		return repograph.Handling{Update: repograph.Replaced, RecreatedOnRun: !m.NameVaries, Why: why, Remedy: "make it an ordinary object, with a sync wave if it must come first"}
	}
	annotation, cure := deletePolicyAnnotation, beforeHookCreation
	if m.Annotations[annotation] == "" {
		annotation, cure = helmPolicyAnnotation, "before-hook-creation"
	}
	handling := repograph.Handling{
		Why: repograph.Evidence{
			Message: "this turns off the default policy, BeforeHookCreation, so the hook stays after a sync that succeeds",
			At:      object.Ref(annotationField(annotation)),
		},
		Remedy: "set `" + annotation + ": " + cure + "," + m.Annotations[annotation] + "`",
	}
	if policies.has(hookSucceeded) {
		handling.Update = repograph.ReplacedOnSuccess
		handling.Why.Message = "this turns off the default policy, BeforeHookCreation, so the hook stays after a sync that fails"
	} else if policies.has(hookFailed) {
		handling.Update = repograph.Forced // a refused patch fails the sync, which deletes the hook, so the retry succeeds
	}
	return handling
}

// update says how a change reaches an object that is not a hook.
func (h handler) update(object *repograph.Object) repograph.Handling {
	own, app := listIn(object.Manifest, syncOptionsAnnotation), h.spec.SyncPolicy.SyncOptions
	enabled := func(name string) bool { return h.enabled(object.Manifest, name) }
	because := func(update repograph.Update, option, message, remedy string) repograph.Handling {
		at := object.Ref(annotationField(syncOptionsAnnotation))
		if !own.has(option) {
			at = object.Owner.Ref("spec.syncPolicy.syncOptions")
		}
		return repograph.Handling{Update: update, Why: repograph.Evidence{Message: message, At: at.Narrow(option)}, Remedy: remedy}
	}
	unforce, replace := "remove `Force=true` from its sync options", "set "+theAnnotation(replaceJob)
	force, isJob := own.has("Force=true"), object.ID.GroupKind() == repograph.Job
	switch {
	case object.Manifest.NameVaries && generateName(object.Manifest) == object.ID.Name:
		return repograph.Handling{
			Update: repograph.Refused, Remedy: "give it a name, or make it a hook with `" + hookAnnotation + ": Sync`",
			Why: repograph.Evidence{Message: "Argo CD makes up names only for hooks, and kubectl apply refuses generateName", At: object.Ref("metadata.generateName")},
		}
	case force && enabled("Replace"):
		handling := because(repograph.Forced, "Force=true", "Force=true with Replace=true deletes it and creates it again on each sync", unforce)
		handling.RecreatedOnRun = true
		return handling
	case force && enabled("ServerSideApply"):
		return because(repograph.Refused, "ServerSideApply=true", "kubectl refuses Force=true together with server-side apply", replace)
	case force:
		return because(repograph.Forced, "Force=true", "Force=true deletes it and makes it again when a patch is refused", unforce)
	case isJob && enabled("Replace"):
		handling := because(repograph.Refused, "Replace=true", "without Force=true, this sends the Job without its generated selector, which the API server refuses", replace)
		handling.CreatedOnce = true
		return handling
	case object.ID.GroupKind() == repograph.Claim && enabled("Replace") && manifest.Spec[struct {
		VolumeName string `json:"volumeName"`
	}](object.Manifest).VolumeName == "":
		handling := because(repograph.Refused, "Replace=true", "this sends a bound claim without its volumeName, which the API server refuses",
			"remove `Replace=true` from the Application, and set it only on the objects that need it")
		handling.CreatedOnce = true
		return handling
	case strings.HasSuffix(object.ID.Kind, "RoleBinding") && !enabled("ServerSideApply") && !enabled("Replace"):
		return repograph.Handling{Update: repograph.Forced} // kubectl auth reconcile creates it again for a new roleRef
	case isJob && slices.ContainsFunc(h.keptFields(object.ID), holdsPodTemplate):
		return because(repograph.Skipped, "RespectIgnoreDifferences=true", "the sync keeps the live value of its ignored fields", "")
	case isJob && app.has("Force=true"):
		return because(repograph.Patched, "Force=true", "Argo CD reads Force=true only from the object's own annotation", "")
	case isJob && object.Manifest.Annotations[deletePolicyAnnotation] != "":
		return repograph.Handling{Why: repograph.Evidence{
			Message: "a delete policy does nothing without " + hookAnnotation, At: object.Ref(annotationField(deletePolicyAnnotation)),
		}}
	}
	return repograph.Handling{}
}
