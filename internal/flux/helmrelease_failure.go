package flux

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// remediation is what a HelmRelease does after an install or upgrade has failed.
type remediation struct {
	// Retries has no limit if it is negative.
	Retries              int    `json:"retries"`
	RemediateLastFailure bool   `json:"remediateLastFailure"`
	Strategy             string `json:"strategy"`
}

// Remediation returns what a HelmRelease deletes once its install or upgrade has failed. An uninstall goes by the
// manifest of the failed release. A rollback deletes what that manifest adds, although it may have been adopted.
func (*Flux) Remediation(change *repograph.Change, live controller.Live, owner *repograph.Owner) *controller.Remediation {
	if owner.ID.GroupKind() != repograph.HelmRelease {
		return nil
	}
	deployed := deployedRelease(change, owner)
	action, name := releaseSpecOf(owner).action(deployed)
	if !action.remediates(live, owner.ID.Cluster) {
		return nil
	}
	answer := "uninstalls the release"
	remedy := fmt.Sprintf("undo that edit, or set `%s.strategy.name: RetryOnFailure` so that a failure deletes nothing", name)
	isSpared := func(object *repograph.Object) bool { return object.Handling.OutlivesOwner }
	var forgotten []*repograph.Object
	if deployed != nil && action.Remediation.Strategy == "uninstall" {
		forgotten = slices.DeleteFunc(slices.Clone(deployed.Objects), func(object *repograph.Object) bool {
			return slices.ContainsFunc(owner.Objects, hasID(object.ID))
		})
	} else if deployed != nil {
		answer = "rolls back, which deletes what the upgrade took over"
		isSpared = func(object *repograph.Object) bool {
			return object.Handling.Guarded || hasKeep(change.Base.Object(object.ID)) || slices.ContainsFunc(deployed.Objects, hasID(object.ID))
		}
	}
	return &controller.Remediation{
		Why:     repograph.Evidence{Message: owner.ID.Title() + " then " + answer, At: owner.Ref("spec." + name + ".remediation")},
		Deletes: slices.DeleteFunc(slices.Clone(owner.Objects), isSpared), Forgets: forgotten, Remedy: remedy,
	}
}

func hasID(id repograph.ID) func(*repograph.Object) bool {
	return func(object *repograph.Object) bool { return object.ID == id }
}

func hasKeep(object *repograph.Object) bool {
	return object != nil && object.Manifest.Annotations[helmKeepMarker.Key] == helmKeepMarker.Value
}

func (a releaseAction) remediates(live controller.Live, cluster string) bool {
	if a.Remediation.Retries == 0 && !a.Remediation.RemediateLastFailure {
		return false
	}
	if a.Strategy.Name != "" {
		return a.Strategy.Name != "RetryOnFailure"
	}
	onlyRetries, _ := hasHelmGate(live, cluster, "DefaultToRetryOnFailure")
	return !onlyRetries
}

// action returns the settings for an upgrade of a deployed release, or for an install if that is nil, and their key.
func (s releaseSpec) action(deployed *repograph.Owner) (releaseAction, string) {
	if deployed == nil {
		return s.Install, "install"
	}
	return s.Upgrade, "upgrade"
}

// deployedRelease returns the base HelmRelease whose Helm release a head one upgrades, or nil if that one installs.
func deployedRelease(change *repograph.Change, owner *repograph.Owner) *repograph.Owner {
	if reinstall, happens := findReinstall(change.Base, change.Head, change.Base.Owner(owner.ID), owner); happens && reinstall.Certain {
		return nil
	}
	release := releaseSpecOf(owner).storedAs(owner)
	for _, object := range change.Base.OfKind(owner.ID.Cluster, repograph.HelmRelease) {
		before := object.Owns
		if installedSpec(before).storedAs(before) != release {
			continue
		}
		if fate := change.Fates.Of(before.ID); fate == nil || !fate.Outcome.Lost() || before.Suspended {
			return before
		}
	}
	return nil
}

// Obstacle returns why Helm refuses to start on a release: it may take over nothing, and one of its objects exists.
func (*Flux) Obstacle(change *repograph.Change, owner *repograph.Owner) *repograph.Failure {
	if owner.ID.GroupKind() != repograph.HelmRelease {
		return nil
	}
	spec := releaseSpecOf(owner)
	if !spec.Install.DisableTakeOwnership && !spec.Upgrade.DisableTakeOwnership {
		return nil
	}
	action, name := spec.action(deployedRelease(change, owner))
	if !action.DisableTakeOwnership {
		return nil
	}
	target := spec.target(owner.ID)
	for _, object := range owner.Objects {
		copies := change.Base.Copies(object.ID)
		if object.Handling.OutsideRelease || len(copies) == 0 || slices.ContainsFunc(copies, target.owns) {
			continue
		}
		if fate := change.Fates.Of(object.ID); fate != nil && (fate.Outcome.Lost() || fate.Outcome == repograph.Unknown) {
			continue
		}
		if slices.ContainsFunc(change.Head.Copies(object.ID), target.isNamedBy) {
			continue // the change hands it over
		}
		return &repograph.Failure{
			Message: object.ID.Title() + " exists, and disableTakeOwnership keeps Helm from taking it over",
			Field:   "spec." + name + ".disableTakeOwnership",
			Help: fmt.Sprintf("remove that setting; or first merge the label `app.kubernetes.io/managed-by: Helm` on the object, "+
				"with the annotations `%s: %s` and `%s: %s`", releaseNameKey, target.name, releaseNamespaceKey, target.namespace),
		}
	}
	return nil
}

const releaseNameKey, releaseNamespaceKey = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"

// owns reports whether a live object has the marks of a Helm release: from that release, or from git.
func (t releaseTarget) owns(object *repograph.Object) bool {
	if object.Owner.ID.GroupKind() != repograph.HelmRelease {
		return t.isNamedBy(object)
	}
	its := installedSpec(object.Owner).target(object.Owner.ID)
	return its.name == t.name && its.namespace == t.namespace
}

func (t releaseTarget) isNamedBy(object *repograph.Object) bool {
	m := object.Manifest
	return m.Labels["app.kubernetes.io/managed-by"] == "Helm" && m.Annotations[releaseNameKey] == t.name && m.Annotations[releaseNamespaceKey] == t.namespace
}
