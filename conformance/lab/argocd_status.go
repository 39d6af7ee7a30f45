package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// longAgo is the time of failure that the lab gives to a sync, so that its retry is due.
const longAgo = "2000-01-01T00:00:00Z"

func (argoCD) read(t *Trial, o object) status {
	switch o.GetKind() {
	case application:
		return readApplication(t.view, o)
	case applicationSet:
		return readApplicationSet(o)
	case "AppProject":
		return readProject(t.view, o)
	}
	return status{}
}

func readApplicationSet(set object) status {
	var s status
	if failed := set.condition("ErrorOccurred"); failed.text("status") == "True" {
		s.failure = failed.text("message")
	}
	for _, resource := range set.list("status.resources") {
		s.applies = append(s.applies, resourceID(resource))
	}
	switch {
	case set.terminating():
	case refreshPending(set) && s.failure != "":
		s.activity = waiting
	case refreshPending(set), !set.has("status.conditions"):
		s.activity = busy
	}
	return s
}

// readProject says for which Applications a project's finalizer waits.
func readProject(v *view, project object) status {
	var s status
	for _, app := range v.list(application) {
		if app.text("spec.project") == project.GetName() {
			s.waitsFor = append(s.waitsFor, app.id())
		}
	}
	return s
}

func readApplication(v *view, app object) status {
	if isSkipped(app) {
		return status{suspended: true}
	}
	s := status{
		activity: applicationActivity(v, app), failure: applicationFailure(app), generatedBy: generatorOf(app), differs: hasWorkToApply(app),
	}
	phase, message := syncPhase(app), app.text("status.operationState.message")
	if phase == "Running" && !awaitsRetry(app) {
		s.hang = "syncing: " + message
	}
	if retries := app.number("status.operationState.retryCount"); phase == "Running" && retries > 0 {
		s.progress = fmt.Sprint(retries, awaitsRetry(app))
	}
	isCompared := app.text("status.sync.status") == "OutOfSync" && !app.terminating()
	for _, resource := range app.list("status.resources") {
		id := resourceID(resource)
		if !resource.flag("requiresPruning") && !resource.flag("hook") {
			s.applies = append(s.applies, id)
		}
		live, found := v.get(id)
		if found && live.terminating() && s.failure == "" {
			s.waitsFor = append(s.waitsFor, id)
		}
		if v.hasLost(id) && resource.flag("requiresPruning") && isCompared {
			s.activity = busy // the controller has yet to see that the object has gone
		}
	}
	return s
}

// syncPhase returns the phase of an Application's last sync. One that is created again during a sync can get the status
// of that sync without its operation. Nothing runs then, and the next sync starts as usual.
func syncPhase(app object) string {
	phase := app.text("status.operationState.phase")
	if phase == "Running" && !app.has("operation") {
		return ""
	}
	return phase
}

func applicationActivity(v *view, app object) activity {
	phase, message := syncPhase(app), app.text("status.operationState.message")
	switch {
	case app.terminating():
		return waiting
	case refreshPending(app), !app.has("status.sync.status"):
		return busy
	case awaitsRetry(app) && app.text("status.operationState.finishedAt") != longAgo:
		return waiting
	case phase == "Running" && !awaitsRetry(app) && strings.Contains(strings.ToLower(message), "waiting"):
		return waiting
	case app.has("operation"), phase == "Running", phase == "Terminating":
		return busy
	case app.flag("spec.syncPolicy.automated.selfHeal") && (hasWorkToApply(app) || hasWorkToPrune(v, app)) && applicationFailure(app) == "":
		return waiting // self-healing backs off
	}
	return idle
}

// applicationFailure returns why an Application can't be compared with git or synced, or "".
func applicationFailure(app object) string {
	phase := app.text("status.operationState.phase")
	// An automated sync that failed is history once the Application has got what it wants in some other way.
	stillMatters := hasWorkToApply(app) || !app.flag("status.operationState.operation.initiatedBy.automated")
	if (phase == "Failed" || phase == "Error") && stillMatters {
		return app.text("status.operationState.message")
	}
	for _, condition := range app.list("status.conditions") {
		if strings.HasSuffix(condition.text("type"), "Error") {
			return condition.text("message")
		}
	}
	return ""
}

func awaitsRetry(app object) bool {
	return app.text("status.operationState.phase") == "Running" && app.has("status.operationState.finishedAt")
}

func isSkipped(app object) bool {
	return app.GetAnnotations()["argocd.argoproj.io/skip-reconcile"] == "true"
}

func isAutomated(app object) bool {
	return app.has("spec.syncPolicy.automated") && app.get("spec.syncPolicy.automated.enabled") != false
}

// hasWorkToApply reports whether an Application is out of sync in more than what it would prune.
func hasWorkToApply(app object) bool {
	for _, resource := range app.list("status.resources") {
		if resource.text("status") == "OutOfSync" && !resource.flag("requiresPruning") {
			return true
		}
	}
	return false
}

// hasWorkToPrune reports whether an Application prunes by itself, and still has an object to prune that nothing guards.
func hasWorkToPrune(v *view, app object) bool {
	return app.flag("spec.syncPolicy.automated.prune") && slices.ContainsFunc(app.list("status.resources"), func(resource object) bool {
		live, found := v.get(resourceID(resource))
		return found && resource.flag("requiresPruning") && !live.isHook() &&
			!strings.Contains(live.GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=")
	})
}

func resourceID(resource object) outcome.ID {
	return newID(resource.text("kind"), resource.text("namespace"), resource.text("name"))
}
