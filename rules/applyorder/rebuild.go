package applyorder

import (
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkRebuild notes the objects that work only because their CRD is there already. On an empty cluster
// they would keep their owner from ever applying what makes it.
func checkRebuild(pass *lint.Pass, index *refs.Change) {
	fromNothing := &repograph.Change{Base: &repograph.Graph{}, Head: pass.Graph}
	for _, owner := range pass.Graph.Owners {
		definitions := map[repograph.GroupKind]*repograph.Object{}
		for _, object := range owner.Objects {
			kind := object.ID.GroupKind()
			if _, known := definitions[kind]; !known && strings.Contains(kind.Group, ".") && !isControllersOwn(object) {
				definitions[kind] = index.Head.Definition(object.ID)
			}
			definition := definitions[kind]
			if definition == nil || len(pass.Graph.Copies(definition.ID)) != 1 || isInstalledByHand(index.Head, definition) {
				continue
			}
			// A CRD that is new is judged as such.
			if pass.Change.Base.Object(definition.ID) == nil {
				continue
			}
			use := refs.Use{By: object, Target: definition.ID, Form: refs.Placement}
			if severity, why, help := judge(fromNothing, use, definition); severity == lint.Error {
				pass.Report(lint.Diagnostic{
					Severity: lint.Note, At: object.Ref("kind"), Subjects: []repograph.ID{object.ID, definition.ID}, Help: help,
					Cause: owner.ID.Qualified() + " rebuild " + definition.Owner.ID.Qualified(),
					Message: fmt.Sprintf("a new cluster could not be built from git: %s needs %s, which %s",
						object.ID.Title(), definition.ID.Title(), why),
					Related: []repograph.Evidence{{Message: "this provides it", At: definition.Owner.Ref("metadata.name")}},
				})
			}
		}
	}
}

// isControllersOwn reports whether an object is of a kind that is installed with Flux or Argo CD, before either reads git.
func isControllersOwn(object *repograph.Object) bool {
	group := object.ID.Group
	return object.Owns != nil || strings.HasSuffix(group, ".toolkit.fluxcd.io") || group == "fluxcd.controlplane.io" ||
		object.ID.GroupKind() == repograph.AppProject
}

// isInstalledByHand reports whether a CRD is said to come from outside git too, or a helmfile installs a release where its own is.
func isInstalledByHand(index *refs.Index, definition *repograph.Object) bool {
	home := repograph.Namespace.Named(definition.ID.Cluster, "", definition.Owner.Destination.Namespace)
	return index.IsGiven(definition.ID) || index.IsProvided(home)
}
