// Package buildfailed reports owners whose render fails.
package buildfailed

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule build-failed.
var Analyzer = &lint.Analyzer{Name: "build-failed", Doc: doc, Severity: lint.Error, NeedsNoOwner: true, Run: run}

func run(pass *lint.Pass) {
	reportLockouts(pass)
	reportRefusals(pass)
	reportFailingStays(pass)
	for _, owner := range pass.Graph.Owners {
		if failure := pass.Change.FailureOf(owner); failure != nil {
			d := diagnose(pass, owner, failure)
			d.RestsOn = cmp.Or(pass.Change.Idle[owner.ID], premiseOf(pass.Change, owner, failure))
			pass.Report(d)
		}
	}
}

// reportFailingStays is for the owners whose files go, and that can run on with their old spec.
func reportFailingStays(pass *lint.Pass) {
	for _, fate := range pass.Change.Fates {
		id, failure := fate.Object.ID, fate.FailsIfItStays
		if failure == nil {
			continue
		}
		d := lint.Diagnostic{
			At: fate.Object.Ref("metadata.name"), Subjects: []repograph.ID{id}, Cause: id.String(), Severity: lint.Warning,
			Message: fmt.Sprintf("%s can stay in the cluster, and then fails: %s", id.Title(), failure.Message),
			Related: fate.Why, Help: "remove it in one change, and alter what deletes it in the next",
		}
		if until, isPostponed := pass.Change.Postponed[id]; isPostponed {
			d.Message = fmt.Sprintf("%s is not deleted until %s, and fails until then: %s", id.Title(), until.Message, failure.Message)
			d.Help = "keep its files until it has been deleted"
		} else if fate.MayKeepSpec {
			d.Message = fmt.Sprintf("%s can keep its old spec, as %s never updates it, and then fails: %s",
				id.Title(), fate.Next.Owner.ID.Title(), failure.Message)
			d.Related, d.Help = nil, "move it to its new owner first, and let that update it before its files move"
		}
		pass.Report(d)
	}
}

func diagnose(pass *lint.Pass, owner *repograph.Owner, failure *repograph.Failure) lint.Diagnostic {
	d := lint.Diagnostic{
		At:       owner.Ref(cmp.Or(failure.Field, "metadata.name")).Narrow(failure.Text),
		Subjects: []repograph.ID{owner.ID},
		Cause:    owner.ID.String(),
		Message:  fmt.Sprintf("%s will fail, and apply nothing: %s", owner.ID.Title(), failure.Message),
		Help:     cmp.Or(failure.Help, "fix it; `gitopsvet render "+owner.ID.String()+"` shows the result"),
	}
	if failure.Path != "" {
		d.At = repograph.Ref{Revision: pass.Graph.Revision, Path: failure.Path, Line: failure.Line, Text: failure.Text}
		d.Cause = failure.Path + " " + failure.Message
	}
	if failure.Missing != "" {
		d.Paths, d.Cause = []string{failure.Missing}, failure.Missing
	}
	return d
}

// premiseOf returns what must be true for a failure to happen in the cluster.
func premiseOf(change *repograph.Change, owner *repograph.Owner, failure *repograph.Failure) repograph.Assumption {
	if guess, isOpen := owner.OpenAssumption(); isOpen {
		return guess
	}
	if failure.RestsOn.Message != "" {
		return failure.RestsOn
	}
	before := change.Base.Owner(owner.ID)
	isInstalledChart := failure.Missing == "" && !failure.WithAnyValues && before != nil && before.Chart != ""
	switch {
	case failure.ForVersion && change.Head.KubernetesVersion == "" && change.Head.Imports[owner.Destination.Cluster] != nil:
		return change.Head.ImportOf(owner.Destination.Cluster).StillHolds("the version of Kubernetes")
	case isInstalledChart && owner.Object.Manifest.Origin.Imported != "":
		return change.Head.AsImported(owner.Object) // its installer may have given it more values since
	case owner.Assumed && (before == nil || before.Failure != nil):
		dir := strings.Join(owner.Paths, ", ")
		return repograph.Assumption{
			Kind: repograph.AssumedRoot, Subject: dir, Message: dir + " is applied as it is", Evidence: "no revision shows that it builds",
		}
	case owner.Pin != "" && failure.Path == "" && failure.Missing == "":
		return repograph.Assumption{
			Kind: repograph.AssumedSource, Subject: owner.Pin, Message: owner.Pin + " is as our copy has it", Evidence: "it moves by itself",
		}
	}
	return repograph.Assumption{}
}
