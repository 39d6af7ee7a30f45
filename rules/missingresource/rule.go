// Package missingresource reports names of Secrets, ConfigMaps, Services and the like that nothing provides.
package missingresource

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule missing-resource.
var Analyzer = &lint.Analyzer{
	Name: "missing-resource", Doc: doc, Severity: lint.Warning, FollowsFrom: []string{"destructive-prune"}, NeedsNoOwner: true, Run: run,
}

type checker struct {
	*lint.Pass
	index *refs.Change
	// keptInGit tells, for a cluster and kind, whether git provides most of what is used.
	keptInGit map[repograph.ID]bool
}

func run(pass *lint.Pass) {
	c := checker{pass, refs.NewChange(pass.Change), map[repograph.ID]bool{}}
	// Of the objects in whole, every use is judged. Of the rest, only those that the change can have broken.
	var uses []refs.Use
	whole := pass.Recheck
	if pass.All {
		whole = slices.Collect(pass.Graph.Objects())
	} else {
		uses = c.index.AffectedUses()
	}
	for _, object := range whole {
		uses = append(uses, c.index.Head.Uses(object)...)
	}
	for _, use := range uses {
		if use.Need == refs.Optional || c.isForAnotherRule(use) || c.index.Head.Satisfies(use) {
			continue
		}
		if d, ok := c.diagnose(use); ok {
			d.Subjects, d.Cause = []repograph.ID{use.By.ID, use.Target}, use.Target.Qualified()+" "+d.Cause
			if use.Need == refs.Expected {
				d.Severity = lint.Warning
			}
			pass.Report(d)
		}
	}
	c.checkServices(slices.Concat(c.index.Edited(), whole))
}

// isForAnotherRule reports whether a use is an owner's own reference, of which this rule judges only the key.
// A missing target is for dangling-reference, and a key that the render itself lacks is for build-failed.
func (c checker) isForAnotherRule(use refs.Use) bool {
	if use.Form != refs.OwnerReference {
		return false
	}
	return use.Part == "" || use.By.Owns.Failure != nil || len(c.index.Head.Providers(use.Target)) == 0
}

func (c checker) diagnose(use refs.Use) (lint.Diagnostic, bool) {
	if providers := c.index.Head.Providers(use.Target); len(providers) > 0 {
		return c.missingPart(use, providers[0]), true
	}
	if before := c.index.Base.Providers(use.Target); len(before) > 0 {
		return c.removed(use, before)
	}
	return c.neverProvided(use)
}

// missingPart is for a key, port or listener that an existing object lacks.
func (c checker) missingPart(use refs.Use, provider refs.Provision) lint.Diagnostic {
	part := refs.PartName(use.Target.GroupKind())
	d := lint.Diagnostic{
		At: use.PartAt, Cause: use.Part,
		Message: fmt.Sprintf("%s uses the %s %s, which %s does not have", use.By.ID.Title(), part, use.Part, use.Target.Title()),
		Related: []repograph.Evidence{{Message: "this provides " + use.Target.Title(), At: provider.By.Ref("metadata.name")}},
		Help:    fmt.Sprintf("add the %s, or name one that it has", part),
	}
	if date := provider.By.Manifest.Origin.Imported; date != "" {
		d.Message += " in " + repograph.ImportTitle(date)
		d.Related, d.Help = nil, d.Help+"; if it has that by now, run `gitopsvet import` again"
	}
	if nearest := suggest.Nearest(use.Part, provider.Parts); nearest != "" {
		d.Help = "did you mean " + nearest + "?"
	}
	hadPart := slices.ContainsFunc(c.index.Base.Providers(use.Target), func(p refs.Provision) bool { return slices.Contains(p.Parts, use.Part) })
	if hadPart {
		d.Severity = lint.Error
		d.Message = fmt.Sprintf("%s still uses the %s %s, which this change removes from %s", use.By.ID.Title(), part, use.Part, use.Target.Title())
	}
	return d
}

// removed is for a target that base provided.
func (c checker) removed(use refs.Use, before []refs.Provision) (lint.Diagnostic, bool) {
	d := lint.Diagnostic{
		Severity: lint.Error, At: use.At,
		Message: fmt.Sprintf("%s still uses %s, which this change removes", use.By.ID.Title(), use.Target.Title()),
		Related: []repograph.Evidence{{Message: "this provided it", At: before[0].By.Ref("metadata.name")}},
		Help:    "keep " + use.Target.Title() + ", or change this reference too",
	}
	for _, p := range before {
		isGone := c.index.Outcome(p.By.ID).Lost() || !p.Direct() && c.Graph.Object(p.By.ID) != nil
		if !isGone || p.Leftover == refs.Intact {
			return d, false
		}
		if p.Leftover == refs.Stale {
			d.Severity = lint.Warning
			d.Message = fmt.Sprintf("%s still uses %s, which nothing will renew or create again", use.By.ID.Title(), use.Target.Title())
		}
	}
	for _, maker := range c.index.Head.UnseenMakers(use.Target) {
		if c.index.IsNew(maker) && maker.By != use.By {
			if maker.Named || maker.Opaque {
				return d, false
			}
			d.Severity = lint.Warning
			d.Related = append(d.Related, repograph.Evidence{Message: "unless this now creates it", At: maker.By.Ref("metadata.name")})
		}
	}
	newNames := slices.DeleteFunc(c.index.Head.Names(use.Target), func(name string) bool {
		return c.index.Base.Exists(use.Target.GroupKind().Named(use.Target.Cluster, use.Target.Namespace, name))
	})
	if len(newNames) == 1 {
		d.Help = "name " + newNames[0] + " if that takes its place, or keep " + use.Target.Title()
	}
	return d, true
}

// neverProvided is for a target that neither revision provides.
func (c checker) neverProvided(use refs.Use) (lint.Diagnostic, bool) {
	head, target := c.index.Head, use.Target
	d := lint.Diagnostic{
		At: use.At, Message: fmt.Sprintf("%s uses %s, which nothing in git provides", use.By.ID.Title(), target.Title()),
		Help: fmt.Sprintf("add it or, if it is created outside git, put `provided: [%q]` in .gitopsvet.yaml", target),
	}
	if owner := use.By.Owner; target.GroupKind() == repograph.Namespace && owner != nil && owner.Engine == repograph.ArgoCD &&
		owner.Destination.Namespace == target.Name {
		d.Help = "add `CreateNamespace=true` to the syncOptions of " + owner.Author().ID.Title() + "; or " + d.Help
	}
	if use.Form == refs.ShortHost || refs.ComesWithController(c.Graph, target) || !c.All && c.index.MadeOutsideGit(target) {
		return d, false
	}
	imported := c.Graph.ImportOf(target.Cluster)
	isLacked := imported.Covers(target)
	if isLacked {
		d.Message += " and " + imported.Title() + " lacks"
		d.Help = "add it or, if the cluster has it by now, run `gitopsvet import` again"
	}
	makers := head.UnseenMakers(target)
	if nearest := refs.Misspelt(target.Name, head.Names(target)); nearest != "" {
		d.Help = "did you mean " + nearest + "? If not, " + d.Help
		isOwnChart := func(maker refs.Unseen) bool { return maker.By == use.By && !use.MayCreate }
		return d, !slices.ContainsFunc(makers, func(maker refs.Unseen) bool { return maker.Named && !isOwnChart(maker) })
	}
	isOtherMaker := func(maker refs.Unseen) bool { return maker.By != use.By || use.MayCreate }
	if spare := c.index.Spare(use); spare != nil && !slices.ContainsFunc(makers, func(maker refs.Unseen) bool { return maker.Named && maker.By != use.By }) {
		d.Help = "did you mean " + spare.ID.Name + "? If not, " + d.Help
		d.Related = []repograph.Evidence{{Message: "this change adds " + spare.ID.Title() + ", and nothing names it", At: spare.By.Ref("metadata.name")}}
		return d, true
	}
	if isLacked && !use.MayCreate {
		return d, !slices.ContainsFunc(makers, isOtherMaker)
	}
	if c.All || use.MayCreate || use.Need != refs.Required || refs.ComesWithCluster(target.GroupKind()) {
		return d, false
	}
	if other := slices.Concat(head.UnderOtherKind(target, use.By.ID.Namespace), head.Namesakes(target)); len(other) > 0 {
		d.Related = []repograph.Evidence{{Message: "this is " + other[0].ID.Title(), At: other[0].By.Ref("metadata.name")}}
	}
	// People copy a Secret into many namespaces, but hardly a Service or a Gateway. A namesake of one
	// outweighs a gap that could hold anything.
	isMisplaced := len(d.Related) > 0 && (target.GroupKind() == refs.Service || target.GroupKind() == refs.Gateway)
	if isMisplaced {
		makers = slices.DeleteFunc(makers, func(maker refs.Unseen) bool { return maker.Opaque && !maker.Named })
	}
	return d, !slices.ContainsFunc(makers, isOtherMaker) && (isMisplaced || c.isKeptInGit(target))
}

// isKeptInGit reports whether base provides nearly all that it uses of a kind. If not, people create such objects by hand.
func (c checker) isKeptInGit(target repograph.ID) bool {
	kind := target.GroupKind().Named(target.Cluster, "", "")
	if _, known := c.keptInGit[kind]; !known {
		base, used, missing := c.index.Base, map[repograph.ID]bool{}, 0
		for _, object := range base.InCluster(target.Cluster) {
			for _, use := range base.Uses(object) {
				if use.Target.GroupKind() != kind.GroupKind() || use.Need != refs.Required || use.MayCreate || used[use.Target] || refs.ComesWithController(c.Graph, use.Target) {
					continue
				}
				if used[use.Target] = true; !base.Exists(use.Target) {
					missing++
				}
			}
		}
		c.keptInGit[kind] = 5*missing <= len(used)
	}
	return c.keptInGit[kind]
}
