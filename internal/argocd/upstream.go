package argocd

import (
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Upstreams returns the git sources of an Application. It syncs only if it can fetch them all.
func (argo) Upstreams(_ *repograph.Graph, owner *repograph.Owner) []controller.Upstream {
	var upstreams []controller.Upstream
	for _, s := range appOf(owner.Object.Manifest).sources() {
		if !s.isChart() {
			upstreams = append(upstreams, controller.Upstream{
				URL: s.RepoURL, URLAt: owner.Ref(s.field + ".repoURL"),
				Ref: s.TargetRevision, RefAt: owner.Ref(s.field + ".targetRevision"),
			})
		}
	}
	return upstreams
}
