package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/itchyny/gojq"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// IneffectiveEdits finds the edits of fields that an Application or its set is told to ignore, and of files that it passes over.
func (argo) IneffectiveEdits(change *repograph.Change) []repograph.Remark {
	const help = "take the field out of `ignoreDifferences` first, or change the live object by hand"
	var remarks []repograph.Remark
	for _, app := range change.Head.Owners {
		if isSet(app) {
			remarks = append(remarks, app.Withheld...)
		}
		if app.ID.GroupKind() != Application {
			continue
		}
		remarks = append(remarks, passedOver(change, app)...)
		spec := appOf(app.Object.Manifest)
		options := spec.SyncPolicy.SyncOptions
		for _, edit := range controller.IgnoredEdits(change, app, ownIgnoredParts) {
			switch {
			case options.has("RespectIgnoreDifferences=true"):
				remarks = append(remarks, edit.Remark(": "+app.ID.Title()+" ignores that field, and each sync keeps its live value", help))
			case edit.IsAllOfObject && options.has("ApplyOutOfSyncOnly=true"):
				remarks = append(remarks, edit.Remark(": "+app.ID.Title()+" ignores that field, and applies only what differs", help))
			case edit.IsAllOfOwner && spec.syncsItself():
				remarks = append(remarks, edit.Remark(" until the next sync: "+app.ID.Title()+" ignores that field, so it stays Synced",
					"sync it by hand after the merge, or take the field out of `ignoreDifferences`"))
			}
		}
	}
	return remarks
}

// ownIgnoredParts returns what the ignoreDifferences of its Application surely hide of an object. A hook is never compared.
func ownIgnoredParts(object *repograph.Object) []controller.Ignored {
	if isHook(object.Manifest) {
		return nil
	}
	var parts []controller.Ignored
	for i, rule := range appOf(object.Owner.Object.Manifest).IgnoreDifferences {
		found, _ := rule.partsOf(object, object.Owner.Object.At(repograph.Path("spec.ignoreDifferences").Index(i)))
		parts = append(parts, found...)
	}
	return parts
}

func (r ignoreRule) takesKind(id repograph.ID) bool {
	return globMatches(r.Kind, id.Kind) && (r.Group == id.Group || globMatches(r.Group, id.Group))
}

func (r ignoreRule) takesName(id repograph.ID) bool {
	return cmp.Or(r.Name, id.Name) == id.Name && cmp.Or(r.Namespace, id.Namespace) == id.Namespace
}

// partsOf returns what an entry hides of an object, and whether that is surely all.
func (r ignoreRule) partsOf(object *repograph.Object, at repograph.Ref) (parts []controller.Ignored, isAll bool) {
	if !r.takesKind(object.ID) || !r.takesName(object.ID) {
		return nil, true
	}
	return r.parts(object.Manifest, at)
}

// parts is partsOf for a manifest that the entry is known to be for.
func (r ignoreRule) parts(m *repograph.Manifest, at repograph.Ref) (parts []controller.Ignored, isAll bool) {
	parts, isAll = controller.IgnoredAt(r.JSONPointers, at), len(r.ManagedFieldsManagers) == 0
	for _, expression := range r.JQPathExpressions {
		paths, isKnown := jqPaths(expression, m)
		for _, keys := range paths {
			parts = append(parts, controller.Ignored{Keys: keys, At: at})
		}
		isAll = isAll && isKnown
	}
	return parts, isAll
}

// plainJQ matches an expression that only walks and compares. Any other could compute without bound, so it is not run.
var plainJQ = regexp.MustCompile(`^(?:\.\w*|"[^"\\]*"|[\d\s\[\]()|?]|[=!]=|` +
	`select|and|or|not|has|test|contains|startswith|endswith|true|false|null)*$`)

// jqTimeLimit is Argo CD's own.
const jqTimeLimit = time.Second

// jqPaths returns the keys along each path that an expression selects in a manifest. It reports false if it can't tell.
func jqPaths(expression string, m *repograph.Manifest) (paths [][]string, isKnown bool) {
	query, err := gojq.Parse("path(" + expression + ")")
	if err != nil || !plainJQ.MatchString(expression) {
		return nil, false
	}
	var document any
	_ = json.Unmarshal(m.JSON, &document) // it is JSON
	ctx, cancel := context.WithTimeout(context.Background(), jqTimeLimit)
	defer cancel()
	for results := query.RunWithContext(ctx, document); ; {
		result, more := results.Next()
		if !more {
			return paths, true
		}
		steps, isPath := result.([]any)
		if !isPath {
			return nil, false
		}
		var keys []string
		for _, step := range steps {
			keys = append(keys, fmt.Sprint(step))
		}
		paths = append(paths, keys)
	}
}
