package argocd

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Reinstall reports whether a new Application is one of base under another name, and its Helm release is named
// after it. Argo CD knows no rename, so the chart's objects are created anew under the new release's name.
func (argo) Reinstall(base, head *repograph.Graph, id repograph.ID) (repograph.Reinstall, bool) {
	after := head.Owner(id)
	if id.GroupKind() != Application || after.Assumed || base.Owner(id) != nil || unknown.Has(id.Name) {
		return repograph.Reinstall{}, false
	}
	is, hasChart := chartOf(after)
	if !hasChart || is.Helm.ReleaseName != "" {
		return repograph.Reinstall{}, false
	}
	var found repograph.Reinstall
	for _, before := range base.Owners {
		isPeer := before.ID.GroupKind() == Application && before.ID.Cluster == id.Cluster
		if !isPeer || before.Assumed || head.Owner(before.ID).InGit() || unknown.Has(before.ID.Name) {
			continue
		}
		was, hadChart := chartOf(before)
		if !hadChart || was.release(before) == id.Name || !installSameChart(before, after, was, is) {
			continue
		}
		// A values file is often named after its Application.
		sameValues := was.values() == is.values() || strings.ReplaceAll(was.values(), before.ID.Name, id.Name) == is.values()
		similarNames := strings.Contains(id.Name, before.ID.Name) || strings.Contains(before.ID.Name, id.Name)
		if sameValues || similarNames && !found.Certain {
			found = renameOf(before, after, was, is)
			found.Certain = sameValues && !mayAvoidSecondCopy(before, is)
		}
	}
	return found, found.From != ""
}

// mayAvoidSecondCopy reports whether something out of sight may keep a rename from doubling the release.
func mayAvoidSecondCopy(before *repograph.Owner, is source) bool {
	if _, isCascading := cascades(before.Object); isCascading && before.Parent() == nil {
		return true // whatever applies this root may delete it, with its objects
	}
	// With fullnameOverride, most charts name nothing after the release.
	return !before.Complete() && strings.Contains(is.values(), "fullnameOverride")
}

func renameOf(before, after *repograph.Owner, was, is source) repograph.Reinstall {
	remedy := fmt.Sprintf("set `releaseName: %s` under `%s.helm`", was.release(before), is.field)
	if isSet(after.Parent()) {
		remedy = fmt.Sprintf("set `helm.releaseName` in the template of %s, so that it stays %s", after.Parent().ID.Title(), was.release(before))
	}
	if _, isCascading := cascades(before.Object); isCascading {
		remedy += ", and " + mergeFirst(withoutCascade(before))
	}
	return repograph.Reinstall{
		What: "release name", From: was.release(before), To: after.ID.Name, At: after.Ref("metadata.name"),
		Former: before.ID, Remedy: remedy,
	}
}

// chartOf returns the first source of an Application that Helm renders.
func chartOf(app *repograph.Owner) (source, bool) {
	for _, s := range appOf(app.Object.Manifest).sources() {
		hasValues := len(s.Helm.ValueFiles) > 0 || s.Helm.Values != "" || s.Helm.ValuesObject != nil || len(s.Helm.Parameters) > 0
		if !s.onlyLendsFiles() && s.Plugin == nil && (s.Chart != "" || hasValues || app.Chart != "") {
			return s, true
		}
	}
	return source{}, false
}

func (s source) release(app *repograph.Owner) string {
	if s.Helm.ReleaseName != "" {
		return s.Helm.ReleaseName
	}
	return app.ID.Name
}

// installSameChart reports whether two Applications put one chart into one namespace. Its directory may be renamed too.
func installSameChart(before, after *repograph.Owner, was, is source) bool {
	if appOf(before.Object.Manifest).Destination != appOf(after.Object.Manifest).Destination {
		return false
	}
	if before.Chart != "" && before.Chart == after.Chart {
		return true
	}
	samePath := was.Path == is.Path || strings.ReplaceAll(was.Path, before.ID.Name, after.ID.Name) == is.Path
	return was.RepoURL == is.RepoURL && was.Chart == is.Chart && samePath
}

// values returns the Helm settings of a source as text, apart from the release's name.
func (s source) values() string {
	s.Helm.ReleaseName = ""
	text, _ := json.Marshal(s.Helm) // it came from JSON
	return string(text)
}
