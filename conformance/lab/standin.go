package lab

import (
	"context"
	"time"
)

// standIn does what a provisioner, the workload controllers and a kubelet would do for an object, at once and with success.
func (c *cluster) standIn(ctx context.Context, o object) {
	if o.terminating() {
		return
	}
	// If the object has changed since, the patch is refused, and the newer state is on its way.
	unchanged := fields{"resourceVersion": o.GetResourceVersion()}
	if o.GetKind() == "PersistentVolumeClaim" && !o.has("spec.volumeName") {
		bind := fields{"metadata": unchanged, "spec": fields{"volumeName": "pvc-" + string(o.GetUID())}}
		_ = retry(ctx, func() error { return c.patch(ctx, o, bind) })
	} else if status := finalStatus(o); status != nil {
		_ = retry(ctx, func() error { return c.patch(ctx, o, fields{"metadata": unchanged, "status": status}, "status") })
	}
}

// finalStatus returns the status that a claim or a workload would reach, or nil if it has that status or is neither.
func finalStatus(o object) fields {
	now := time.Now().UTC().Format(time.RFC3339)
	holds := func(condition, reason string) fields {
		return fields{"type": condition, "status": "True", "reason": reason, "lastTransitionTime": now}
	}
	switch kind := o.GetKind(); {
	case kind == "PersistentVolumeClaim" && o.text("status.phase") != "Bound":
		return fields{"phase": "Bound", "capacity": o.get("spec.resources.requests")}
	case kind == "Job" && !o.has("status.completionTime") && !o.flag("spec.suspend"):
		return fields{
			"succeeded": 1, "startTime": now, "completionTime": now,
			"conditions": []fields{holds("SuccessCriteriaMet", "CompletionsReached"), holds("Complete", "CompletionsReached")},
		}
	case (kind == "Deployment" || kind == "StatefulSet") && o.number("status.observedGeneration") != o.GetGeneration():
		status := fields{"observedGeneration": o.GetGeneration()}
		for _, count := range []string{"replicas", "readyReplicas", "updatedReplicas", "availableReplicas"} {
			status[count] = o.number("spec.replicas")
		}
		if kind == "StatefulSet" {
			status["currentReplicas"] = o.number("spec.replicas")
		} else {
			status["conditions"] = []fields{
				holds("Available", "MinimumReplicasAvailable"), holds("Progressing", "NewReplicaSetAvailable"),
			}
		}
		return status
	}
	return nil
}
