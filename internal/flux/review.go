package flux

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Review adds the guards that Flux does not honour, the releases that collide, and the variables that it leaves as they are.
func (*Flux) Review(g *repograph.Graph, review *repograph.Review, _ func(*repograph.Object) repograph.Fates) {
	for object := range g.Objects() {
		for _, mistake := range ineffectiveGuards(object) {
			remark := repograph.Remark{Mistake: mistake, Subjects: []repograph.ID{object.ID}, Cause: object.ID.String() + " " + string(mistake.At.Field)}
			review.IneffectiveGuards = append(review.IneffectiveGuards, remark)
		}
	}
	review.Collisions = append(review.Collisions, releaseCollisions(g)...)
}

// releaseCollisions finds the HelmReleases that name the Helm release of another.
func releaseCollisions(g *repograph.Graph) []repograph.Remark {
	var remarks []repograph.Remark
	holders := map[repograph.ID]*repograph.Owner{}
	for _, owner := range g.Owners {
		if owner.ID.GroupKind() != repograph.HelmRelease || releaseSpecOf(owner).Suspend {
			continue
		}
		release := releaseSpecOf(owner).storedAs(owner)
		other := holders[release]
		if holders[release] = owner; other == nil || release.Unresolved() {
			continue
		}
		remarks = append(remarks, repograph.Remark{
			Subjects: []repograph.ID{owner.ID, other.ID}, Cause: release.Qualified(),
			Related: []repograph.Evidence{{Message: "the other one", At: other.Ref("spec.releaseName")}},
			Mistake: repograph.Mistake{
				At: owner.Ref("spec.releaseName"), Help: "give each a `releaseName` of its own",
				Message: fmt.Sprintf("%s and %s will undo each other's upgrades: both manage the Helm release %s", owner.ID.Title(), other.ID.Title(), release.Short()),
			},
		})
	}
	return remarks
}

// IneffectiveEdits finds the edits of a change that Flux will not bring to the cluster.
func (*Flux) IneffectiveEdits(change *repograph.Change) []repograph.Remark {
	var remarks []repograph.Remark
	for _, owner := range change.Head.Owners {
		switch before := change.Base.Owner(owner.ID); {
		case owner.ID.GroupKind() == kustomizationKind:
			remarks = slices.Concat(remarks, unsubstituted(change, owner), encodedVariables(change, owner), ignoredEdits(change, owner))
		case before != nil && change.KeepsOldChart(before, owner):
			chart := owner.Inputs[slices.IndexFunc(owner.Inputs, isChartFile)]
			remarks = append(remarks, repograph.Remark{Subjects: []repograph.ID{owner.ID}, Cause: chart, Mistake: repograph.Mistake{
				At:      repograph.Ref{Revision: repograph.Head, Path: chart, Field: "version", Text: owner.ChartVersion},
				Message: fmt.Sprintf("the edit of the chart %s will not reach %s: Flux packages it again only when its version changes", owner.Chart, owner.ID.Title()),
				Help:    "raise the version in Chart.yaml, or set `spec.chart.spec.reconcileStrategy: Revision`",
			}})
		}
	}
	return remarks
}

var unescapedUse = regexp.MustCompile(`[^$]\$\{([A-Za-z_]\w*)\}`)

// unsubstituted finds the new uses of a defined variable in objects that substitution passes over.
func unsubstituted(change *repograph.Change, owner *repograph.Owner) []repograph.Remark {
	var remarks []repograph.Remark
	substitutes := specOf(owner.Object.Manifest).PostBuild.isSet() || owner.Assumed
	for _, object := range owner.Objects {
		optOut, before := marked(object.Manifest, noSubstitution), change.Base.Object(object.ID)
		if substitutes && optOut == "" || object.ID.GroupKind() == kustomizationKind || object.ID.GroupKind() == resourceSetKind ||
			before != nil && before.Manifest.Equal(object.Manifest) || !bytes.Contains(object.Manifest.JSON, []byte("${")) {
			continue
		}
		defined := definedFor(change.Head, owner, substitutes)
		for _, use := range unescapedUse.FindAllSubmatch(object.Manifest.JSON, -1) {
			name, text := string(use[1]), "${"+string(use[1])+"}"
			if !defined[name] || before != nil && bytes.Contains(before.Manifest.JSON, []byte(text)) {
				continue
			}
			delete(defined, name)
			remark := repograph.Remark{Subjects: []repograph.ID{object.ID}, Cause: owner.ID.Qualified() + " " + name}
			remark.At, remark.Message = object.Ref("").Narrow(text), fmt.Sprintf("%s in %s will stay as it is written: ", text, object.ID.Title())
			if optOut != "" {
				remark.Message += "the object turns substitution off"
				remark.Help = "remove " + noSubstitution.Key + ", and write $${...} for what Flux must leave alone"
			} else {
				remark.Message += owner.ID.Title() + " substitutes nothing"
				remark.Help = "give " + owner.ID.Title() + " the `postBuild.substituteFrom` that the other Kustomizations have"
			}
			remarks = append(remarks, remark)
		}
	}
	return remarks
}

// encodedVariables finds the new uses of a defined variable in the data of a Secret. That is base64 when Flux substitutes.
func encodedVariables(change *repograph.Change, owner *repograph.Owner) []repograph.Remark {
	before := change.Base.Owner(owner.ID)
	if !specOf(owner.Object.Manifest).PostBuild.isSet() || before != nil && repograph.SameObjects(before, owner) {
		return nil
	}
	var remarks []repograph.Remark
	var defined map[string]bool
	for _, object := range owner.Objects {
		for _, name := range encodedUses(object) {
			if defined == nil {
				defined = definedFor(change.Head, owner, true)
			}
			// A generated Secret gets another name with each edit, so any Secret of base counts.
			hasUse := func(old *repograph.Object) bool { return slices.Contains(encodedUses(old), name) }
			if !defined[name] || before != nil && slices.ContainsFunc(before.Objects, hasUse) {
				continue
			}
			text := "${" + name + "}"
			remarks = append(remarks, repograph.Remark{Subjects: []repograph.ID{object.ID}, Cause: owner.ID.Qualified() + " " + name, Mistake: repograph.Mistake{
				At:      object.Ref("").Narrow(text),
				Message: fmt.Sprintf("%s in %s will stay as it is written: the value is base64 by the time that Flux substitutes", text, object.ID.Title()),
				Help:    "write the Secret as a manifest, with the value under `stringData`",
			}})
		}
	}
	return remarks
}

// encodedUses returns the variables that the data of a Secret names, once it is decoded.
func encodedUses(object *repograph.Object) []string {
	m := object.Manifest
	if object.ID.GroupKind() != repograph.Secret || m.Encrypted || marked(m, noSubstitution) != "" {
		return nil
	}
	var names []string
	document := manifest.Decoded[variableData](m)
	for _, key := range sortedKeys(document.Data) {
		if _, isOverridden := document.StringData[key]; isOverridden {
			continue
		}
		for _, use := range unescapedUse.FindAllStringSubmatch(" "+m.SecretValues[key], -1) {
			names = append(names, use[1])
		}
	}
	return slices.Compact(names)
}

// definedFor returns an owner's own variables or, if it has none, those that the cluster's Kustomizations take from shared sources.
func definedFor(g *repograph.Graph, owner *repograph.Owner, hasOwn bool) map[string]bool {
	defined := map[string]bool{}
	for _, other := range g.Owners {
		if other != owner && (hasOwn || other.ID.Cluster != owner.ID.Cluster) {
			continue
		}
		for name := range specOf(other.Object.Manifest).PostBuild.Substitute {
			defined[name] = defined[name] || other == owner
		}
		for _, reference := range other.References {
			if source := g.Object(reference.Target); source != nil && reference.Role == repograph.Variables {
				document := manifest.Decoded[variableData](source.Manifest)
				for _, name := range slices.AppendSeq(sortedKeys(document.Data), maps.Keys(document.StringData)) {
					defined[name] = true
				}
			}
		}
	}
	return defined
}
