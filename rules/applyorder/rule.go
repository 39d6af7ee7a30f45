// Package applyorder reports objects that arrive only after something that needs them.
package applyorder

import (
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule apply-order.
var Analyzer = &lint.Analyzer{Name: "apply-order", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	index := refs.NewChange(pass.Change)
	for _, object := range index.Edited() {
		uses := index.AddedUses(object)
		if refs.IsCustom(object.ID.GroupKind()) && len(pass.Change.Base.OfKind(object.ID.Cluster, object.ID.GroupKind())) == 0 {
			if definition := index.Head.Definition(object.ID); definition != nil {
				uses = append(uses, refs.Use{By: object, Target: definition.ID, At: object.Ref("kind"), Form: refs.Placement})
			}
		}
		for _, use := range uses {
			if use.Need != refs.Required || use.Form > refs.Placement || index.Base.Exists(use.Target) || index.MadeOutsideGit(use.Target) {
				continue
			}
			if providers := index.Head.Providers(use.Target); len(providers) == 1 && providers[0].By.Owner != nil {
				check(pass, use, providers[0].By)
			}
		}
	}
	checkLateBinding(pass, index)
	checkRebuild(pass, index)
	checkReadiness(pass)
	for _, waiting := range pass.Change.Waiting {
		d := remark.Diagnostic(waiting)
		d.Severity = lint.Warning
		pass.Report(d)
	}
}

func check(pass *lint.Pass, use refs.Use, provider *repograph.Object) {
	severity, why, help := judge(pass.Change, use, provider)
	if severity == 0 {
		return
	}
	consequence := "so the sync will never finish"
	if severity == lint.Warning {
		consequence = "so the first apply can fail"
	}
	pass.Report(lint.Diagnostic{
		Severity: severity, At: use.At, Subjects: []repograph.ID{use.By.ID, use.Target}, Help: help,
		Cause:   use.By.Owner.ID.Qualified() + " " + use.Target.Qualified(),
		Message: fmt.Sprintf("%s needs %s, which %s, %s", use.By.ID.Title(), use.Target.Title(), why, consequence),
		Related: []repograph.Evidence{{Message: "this provides it", At: provider.Ref("metadata.name")}},
	})
}

// judge says whether a provider comes too late for its user. The severity is zero if it does not.
func judge(change *repograph.Change, use refs.Use, provider *repograph.Object) (severity lint.Severity, why, help string) {
	user, owner := use.By, use.By.Owner
	order := user.Handling.Order
	// The API server refuses an object without its CRD or Namespace. Anything else only keeps pods from starting.
	isRefused := use.Form == refs.Placement
	blocks := isRefused || order.Awaited && refs.RunsPods(user.ID.GroupKind()) && user.ID.Kind != "CronJob"
	runsNow := order.Phase != repograph.OutsideSync && (user.Handling.Update != repograph.Skipped || change.Base.Owner(owner.ID) == nil)
	if !blocks || !runsNow {
		return 0, "", ""
	}
	carrier := carrierIn(owner, provider)
	// A controller applies the CRDs and Namespaces of one sync first, but not the owners that create some.
	comesFromChild := carrier != nil && carrier.Owns != nil
	isCarrierNew := carrier != nil && !hasSame(change.Base, carrier)
	refusesAll := isRefused && (owner.Engine == repograph.Flux || use.Target.GroupKind() == repograph.CRD && !order.ToleratesUnknownKind)
	switch {
	case comesFromChild && isCarrierNew && refusesAll:
		return lint.Error, "comes from " + carrier.ID.Title() + " in the same sync",
			fmt.Sprintf("move %s to a %s that waits for %s", user.ID.Title(), owner.ID.Kind, carrier.ID.Title())
	case isCarrierNew && (!isRefused || comesFromChild) && order.Before(carrier.Handling.Order):
		return lint.Error, "is applied after it", fmt.Sprintf("give %s an earlier wave or hook phase than %s", carrier.ID.Title(), user.ID.Title())
	case carrier != nil:
		return 0, "", ""
	case waitsFor(change.Head, provider.Owner, owner, false):
		return lint.Error, fmt.Sprintf("comes from %s, and that waits for %s", provider.Owner.ID.Title(), owner.ID.Title()), "turn that dependsOn around"
	case use.Target.GroupKind() == repograph.CRD && owner.Engine == repograph.Flux && !waitsFor(change.Head, owner, provider.Owner, true):
		return lint.Warning, "may arrive later", fmt.Sprintf("let %s depend on what applies %s", owner.ID.Title(), provider.ID.Title())
	}
	return 0, "", ""
}

func hasSame(graph *repograph.Graph, object *repograph.Object) bool {
	other := graph.Object(object.ID)
	return other != nil && other.Manifest.Equal(object.Manifest)
}

// carrierIn returns the object of an owner by which another arrives: that object itself, or an owner above it.
func carrierIn(owner *repograph.Owner, object *repograph.Object) *repograph.Object {
	for ; object.Owner != nil; object = object.Owner.Object {
		if object.Owner == owner {
			return object
		}
	}
	return nil
}

// waitsFor reports whether an owner starts only after another, through its parents and dependsOn.
// With orAbove, it is enough to wait for an owner above the other.
func waitsFor(graph *repograph.Graph, owner, other *repograph.Owner, orAbove bool) bool {
	seen := map[*repograph.Owner]bool{}
	var visit func(current *repograph.Owner, isDependency bool) bool
	visit = func(current *repograph.Owner, isDependency bool) bool {
		if current == other || current != nil && orAbove && isDependency && carrierIn(current, other.Object) != nil {
			return true
		}
		if current == nil || seen[current] {
			return false
		}
		seen[current] = true
		for _, reference := range current.References {
			if reference.Role == repograph.DependsOn && visit(graph.Owner(reference.Target), true) {
				return true
			}
		}
		return visit(current.Parent(), false)
	}
	return visit(owner, false)
}
