package schema

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Verdict is what becomes of an object that has a problem.
type Verdict int

// The verdicts, from harmless to certain.
const (
	// Accepted means that the problem does no harm, or is meant.
	Accepted Verdict = iota
	// Dropped means that the object is applied without the field.
	Dropped
	// MayBeRefused means that something which git does not show could still let it pass.
	MayBeRefused
	// Refused means that it is not applied.
	Refused
)

// Judge says what an applier and the API server make of a problem.
func Judge(p Problem, source Source, kind string, method repograph.ApplyMethod) Verdict {
	isServerSide := method != repograph.ClientSideApply
	losesUnknown := method == repograph.NormalizedServerSideApply && source == BuiltIn && kind != "Role" && kind != "ClusterRole"
	switch {
	case method == repograph.NeverApplied, !isServerSide && (p.Kind == NullField || p.Kind == RepeatedItem):
		return Accepted
	case p.Kind == PrunedFields, p.Kind == UnknownField && (!isServerSide || losesUnknown):
		return Dropped
	case p.MayBeNewer, (source == Catalog || source == Imported) && !p.Field.Within("metadata"):
		return MayBeRefused
	case method == repograph.ServerSideInstall && p.Kind != BadValue && !p.mayLackField():
		return MayBeRefused
	}
	return Refused
}

// mayLackField reports whether a field that git does not have could mend the problem.
func (p Problem) mayLackField() bool { return p.Kind == MissingField || p.Kind == BrokenRule }

// firstServerSideFlux is the version whose helm-controller installs with server-side apply.
const firstServerSideFlux = "2.8"

// Verdict is Judge for an object of head, with what the rest of the change tells about it.
func (s *Set) Verdict(change *repograph.Change, object *repograph.Object, schema Schema, p Problem) Verdict {
	method := object.Handling.Apply
	if version := s.graph.FluxVersions[object.ID.Cluster]; method == repograph.ServerSideInstall {
		if version != "" && isBefore(version, firstServerSideFlux) {
			method = repograph.ClientSideApply
		} else if change.Base.Owner(object.Owner.ID) == nil && len(change.Base.Owners) > 0 {
			method = repograph.ServerSideApply
		}
	}
	verdict := Judge(p, schema.Source, object.ID.Kind, method)
	switch {
	case p.Kind == TooLarge:
		return Refused
	case verdict == Dropped && object.Handling.SkipsValidation:
		return Accepted
	case p.mayLackField() && s.mayBePartial(object), mayComeFromUnknown(object, p), isAddedEventSource(object, p):
		return Accepted
	case p.mayLackField() && s.isMutated(object), passesAsUpdate(change.Base, object, schema, p):
		return min(verdict, MayBeRefused)
	}
	return verdict
}

// Invalidity returns a problem for which the API server answers that an object is invalid, or nil. An object with
// a wrong type or an unknown field does not get that far: it can't be decoded.
func (s *Set) Invalidity(change *repograph.Change, object *repograph.Object) *Problem {
	if !isWritten(object) {
		return nil
	}
	schema, problems := s.Check(object)
	refused := slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return s.Verdict(change, object, schema, p) != Refused })
	stopsDecoding := func(p Problem) bool { return p.IsWrongType || p.Kind == UnknownField || p.Kind == RepeatedItem }
	if len(refused) == 0 || slices.ContainsFunc(refused, stopsDecoding) {
		return nil
	}
	return &refused[0]
}

// mayComeFromUnknown reports whether a chart may have made a wrong value of one that is not in git, as int does of a placeholder.
func mayComeFromUnknown(object *repograph.Object, p Problem) bool {
	if object.Owner == nil || len(object.Owner.UnknownValues) == 0 || p.Kind == UnknownField {
		return false
	}
	return len(p.Text) < 2 || !bytes.Contains(object.Owner.Object.Manifest.JSON, []byte(p.Text))
}

// isAddedEventSource reports whether an Alert or Receiver names a kind that Flux does not list. Flux Operator and
// other controllers add their kinds to that list with a patch.
func isAddedEventSource(object *repograph.Object, p Problem) bool {
	return object.ID.Group == "notification.toolkit.fluxcd.io" && p.MayBeNewer && strings.HasSuffix(string(p.Field), "].kind")
}

// mayBePartial reports whether a manifest seems to add fields to an object that something else creates.
func (s *Set) mayBePartial(object *repograph.Object) bool {
	namespace, m := object.ID.Namespace, object.Manifest
	comesWithCluster := strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "openshift")
	isFromChart := object.Owner != nil && object.Owner.Chart != ""
	return object.Handling.SkipsValidation || object.Handling.Merges || len(s.graph.Copies(object.ID)) > 1 ||
		comesWithCluster && !isFromChart || m.Annotations["image.openshift.io/triggers"] != ""
}

type webhookRules struct {
	Webhooks []struct {
		Rules []struct {
			APIGroups []string `json:"apiGroups"`
		} `json:"rules"`
	} `json:"webhooks"`
}

var mutatingWebhooks = repograph.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}

// isMutated reports whether a webhook may fill in fields of a custom kind before it is validated.
func (s *Set) isMutated(object *repograph.Object) bool {
	for _, configuration := range s.graph.OfKind(object.ID.Cluster, mutatingWebhooks) {
		for _, hook := range manifest.Decoded[webhookRules](configuration.Manifest).Webhooks {
			for _, rule := range hook.Rules {
				if len(s.CRDs(object.ID)) > 0 && slices.Contains(rule.APIGroups, object.ID.Group) {
					return true
				}
			}
		}
	}
	return false
}

// Affected returns the objects of head whose validity the change can alter: those that are new or edited,
// and those whose CRD is. With all, it returns every object.
func (s *Set) Affected(change *repograph.Change, all bool) []*repograph.Object {
	isEdited := func(object *repograph.Object) bool {
		before := change.Base.Object(object.ID)
		if before == nil || !before.Manifest.Equal(object.Manifest) {
			return true
		}
		return before.Handling.Apply != object.Handling.Apply || before.Handling.KeepsCopy != object.Handling.KeepsCopy
	}
	redefined := map[repograph.ID]bool{}
	var affected []*repograph.Object
	for object := range s.graph.Objects() {
		if object.ID.GroupKind() == repograph.CRD && isEdited(object) {
			redefined[manifest.DefinitionOf(object.Manifest).Kind.Named(object.ID.Cluster, "", "")] = true
		}
	}
	for object := range s.graph.ObjectsAndRoots() {
		cluster := object.ID.Cluster
		isRejudged := redefined[object.ID.GroupKind().Named(cluster, "", "")] ||
			strings.HasSuffix(object.ID.Group, fluxGroups) && change.Base.FluxVersions[cluster] != s.graph.FluxVersions[cluster]
		if isWritten(object) && (all || isRejudged || isEdited(object)) {
			affected = append(affected, object)
		}
	}
	return affected
}

// isWritten reports whether an object is sent to the API server as we have it.
func isWritten(object *repograph.Object) bool {
	if object.Owner == nil {
		origin := object.Manifest.Origin
		return !object.Owns.Assumed && origin.Field == "" && origin.Path != "" && origin.Imported == ""
	}
	// A chart that lacks some of its values gives objects that it would never give with them.
	isGuessed := object.Owner.Chart != "" && len(object.Owner.Gaps) > 0
	return object.Handling.Apply != repograph.NeverApplied && !isGuessed && object.ID.Kind != ""
}
