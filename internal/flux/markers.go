package flux

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	guardMarker    = repograph.Annotation{Key: kustomizeGroup + "/prune", Value: "disabled"}
	forceMarker    = repograph.Annotation{Key: kustomizeGroup + "/force", Value: "enabled"}
	pausedMarker   = repograph.Annotation{Key: kustomizeGroup + "/reconcile", Value: "disabled"}
	ignoreMarker   = repograph.Annotation{Key: kustomizeGroup + "/ssa", Value: "Ignore"}
	createdOnce    = repograph.Annotation{Key: kustomizeGroup + "/ssa", Value: "IfNotPresent"}
	mergeMarker    = repograph.Annotation{Key: kustomizeGroup + "/ssa", Value: "Merge"}
	noDecryption   = repograph.Annotation{Key: kustomizeGroup + "/decrypt", Value: "disabled"}
	helmKeepMarker = repograph.Annotation{Key: "helm.sh/resource-policy", Value: "keep"}
)

// neverApplied returns the field of a marker that stops every apply, so that no other marker goes live.
func neverApplied(m *repograph.Manifest) string {
	return cmp.Or(marked(m, pausedMarker), marked(m, ignoreMarker))
}

// skipMarker returns the field of a marker that leaves a live object as it is, owner labels included.
func skipMarker(m *repograph.Manifest) string { return cmp.Or(neverApplied(m), marked(m, createdOnce)) }

// IsNeverPatched reports whether an object asks for force, or to be skipped.
func (*Flux) IsNeverPatched(m *repograph.Manifest) bool {
	return skipMarker(m) != "" || marked(m, forceMarker) != ""
}

// handle says how kustomize-controller treats one object.
func handle(spec kustomizationSpec, object *repograph.Object) repograph.Handling {
	m := object.Manifest
	applied := neverApplied(m) == ""
	guarded := applied && marked(m, guardMarker) != ""
	h := repograph.Handling{Guarded: guarded, OutlivesOwner: guarded, Restored: applied && !spec.Suspend}
	h.Apply = repograph.NormalizedServerSideApply
	h.Merges = marked(m, mergeMarker) != ""
	h.StaysEncrypted = marked(m, noDecryption) != ""
	h.Order = spec.order(object.ID)
	if !applied {
		h.Apply = repograph.NeverApplied
	}
	switch skip, force := skipMarker(m), marked(m, forceMarker); {
	case skip != "":
		h.Update, h.Why = repograph.Skipped, repograph.Evidence{Message: "Flux never updates it", At: object.Ref(skip)}
	case force != "":
		h.Update, h.Why = repograph.Forced, repograph.Evidence{Message: "it asks for force", At: object.Ref(force)}
		h.Remedy = "remove " + forceMarker.Key + " from it"
	case spec.Force:
		message := object.Owner.ID.Title() + " forces all of its objects, guarded or not"
		h.Update, h.Why = repograph.Forced, repograph.Evidence{Message: message, At: object.Owner.Ref("spec.force")}
		h.Remedy = fmt.Sprintf("remove spec.force, and annotate only the Jobs with `%s`", forceMarker)
	}
	return h
}

// ineffectiveGuards finds the protections on an object that Flux does not honour as they are written.
func ineffectiveGuards(object *repograph.Object) []repograph.Mistake {
	m, owner := object.Manifest, object.Owner
	var mistakes []repograph.Mistake
	add := func(field, message, help string) {
		if field != "" {
			mistakes = append(mistakes, repograph.Mistake{At: object.Ref(field), Message: message, Help: help})
		}
	}
	if owner == nil || owner.Engine != repograph.Flux || len(m.Annotations)+len(m.Labels) == 0 {
		return nil
	}
	title, useGuard := object.ID.Title(), fmt.Sprintf("write `%s`", owner.Guard)
	exposed := owner.Prunes && !object.Handling.Guarded
	if owner.ID.GroupKind() != kustomizationKind {
		if exposed {
			add(marked(m, guardMarker), fmt.Sprintf("%s is not guarded: a %s ignores %s", title, owner.ID.Kind, guardMarker.Key), useGuard)
		}
		return mistakes
	}
	if value, field := written(m, guardMarker.Key); exposed && !strings.EqualFold(value, "enabled") && !unknown.Has(value) {
		if skip := neverApplied(m); skip != "" && marked(m, guardMarker) != "" {
			add(skip, fmt.Sprintf("the guard on %s can't go live: this marker stops Flux from applying it", title),
				"merge the guard first, and add this marker once it has reconciled")
		} else if !strings.EqualFold(value, "true") {
			add(field, fmt.Sprintf("%s is not guarded: Flux honours only the value disabled, not %q", title, value), useGuard)
		}
	}
	if exposed && object.ID.Kind != repograph.CRD.Kind {
		add(marked(m, helmKeepMarker), title+" is not guarded: Flux applies it, and only Helm reads the keep policy", useGuard)
	}
	if value, field := written(m, forceMarker.Key); strings.EqualFold(value, "disabled") && object.Handling.Update == repograph.Forced {
		add(field, title+" is still forced: an object can't opt out of its Kustomization's spec.force", object.Handling.Remedy)
	}
	return mistakes
}

// written returns the value of a label or annotation and its field, or two empty strings.
func written(m *repograph.Manifest, key string) (value, field string) {
	if value = cmp.Or(m.Annotations[key], m.Labels[key]); value == "" {
		return "", ""
	}
	return value, marked(m, repograph.Annotation{Key: key, Value: value})
}
