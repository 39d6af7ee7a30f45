package missingresource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkServices checks the Services that are edited, or that lie beside a workload whose labels or ports are.
func (c checker) checkServices(edited []*repograph.Object) {
	head, seen := c.index.Head, map[repograph.ID]bool{}
	for _, object := range edited {
		candidates := []*repograph.Object{object}
		if before := c.Change.Base.Object(object.ID); before != nil && refs.RunsPods(object.ID.GroupKind()) &&
			!head.PodsOf(object).SameToServices(c.index.Base.PodsOf(before)) {
			candidates = head.InNamespace(object.ID.Cluster, object.ID.Namespace)
		}
		for _, service := range candidates {
			if service.ID.GroupKind() == refs.Service && !seen[service.ID] {
				seen[service.ID] = true
				c.checkService(service)
			}
		}
	}
}

func (c checker) checkService(service *repograph.Object) {
	pods := c.index.Head.Selected(service)
	var oldPods []refs.Pods
	if before := c.Change.Base.Object(service.ID); before != nil {
		oldPods = c.index.Base.Selected(before)
	}
	if len(pods) == 0 {
		c.checkSelector(service, oldPods)
		return
	}
	for _, target := range c.index.Head.TargetPorts(service) {
		declares := func(p refs.Pods) bool { return p.Declares(target.Port) }
		// A container may listen on a number that it does not declare.
		mayListen := func(p refs.Pods) bool { return !target.Named && (len(p.Numbers) == 0 || p.Mentions(target.Port)) }
		wasDeclared := slices.ContainsFunc(oldPods, declares)
		if slices.ContainsFunc(pods, declares) || slices.ContainsFunc(pods, mayListen) || c.All && !target.Named && !wasDeclared {
			continue
		}
		workload := pods[0].Of
		d := lint.Diagnostic{
			At: target.At, Subjects: []repograph.ID{service.ID, workload.ID}, Cause: service.ID.Qualified() + " " + target.Port,
			Message: fmt.Sprintf("%s sends traffic to the port %s, which %s does not declare", service.ID.Title(), target.Port, workload.ID.Title()),
			Related: []repograph.Evidence{{Message: "it selects these pods", At: workload.Ref("metadata.name")}},
			Help:    "declare that port in the container, or set targetPort to one of: " + strings.Join(slices.Concat(pods[0].Names, pods[0].Numbers), ", "),
		}
		if target.Named && wasDeclared {
			d.Severity = lint.Error
		}
		// Many Services have a spare port that nothing listens on, so a number counts only if no other port works.
		if target.Named || wasDeclared || len(c.index.Head.TargetPorts(service)) == 1 {
			c.Report(d)
		}
	}
}

// checkSelector reports a Service that loses its pods although their workload stays.
func (c checker) checkSelector(service *repograph.Object, oldPods []refs.Pods) {
	anyPod := repograph.GroupKind{Kind: "Pod"}.Named(service.ID.Cluster, service.ID.Namespace, "")
	if len(oldPods) == 0 || c.Graph.Lookup(anyPod).Presence == repograph.MayExist {
		return
	}
	if workload := c.Graph.Object(oldPods[0].Of.ID); workload != nil {
		c.Report(lint.Diagnostic{
			At: service.Ref("spec.selector"), Subjects: []repograph.ID{service.ID, workload.ID},
			Message: fmt.Sprintf("%s will select no pods: it no longer matches the labels of %s", service.ID.Title(), workload.ID.Title()),
			Related: []repograph.Evidence{{Message: "it selected these pods at base", At: workload.Ref("metadata.name")}},
			Help:    "change the selector and the pods' labels together",
		})
	}
}
