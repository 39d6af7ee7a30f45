package vet

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// recallHistory corrects the fates where the cluster holds something that base no longer shows.
func (s *Session) recallHistory(ctx context.Context, change *repograph.Change) {
	if s.Pair.Git == nil || s.Pair.BaseCommit == "" {
		return
	}
	for _, after := range change.Head.Owners {
		if before := change.Base.Owner(after.ID); before != nil && after.Engine == repograph.ArgoCD && after.Prunes && !before.Prunes {
			change.Fates = append(change.Fates, s.leftoversOf(ctx, change, before, after)...)
		}
	}
	for _, fate := range change.Fates {
		owner := fate.Object.Owner
		if fate.Outcome == repograph.Orphaned && owner.WaitsForVersion && change.Base.HoldsData(fate.Object.ID.GroupKind()) {
			s.checkGuardWasDelivered(ctx, change, fate)
		}
	}
}

// earlierGraphs renders the revisions before the most recent commits that replaced or deleted a matching file.
func (s *Session) earlierGraphs(ctx context.Context, matches func(git.Revised) bool) (graphs []*repograph.Graph, commits []repograph.Commit) {
	versions, _ := s.Pair.Git.Revisions(s.Pair.BaseCommit, "", recentCommits) // a shallow clone tells what it can
	for _, version := range versions {
		commit := repograph.Commit{ID: version.Commit, Subject: version.Subject}
		if len(commits) == maxEdits || !matches(version) || slices.Contains(commits, commit) {
			continue
		}
		if files, err := s.Pair.Git.Tree(commit.ID + "^"); err == nil {
			graphs, commits = append(graphs, s.loader().Graph(ctx, files)), append(commits, commit)
		}
	}
	return graphs, commits
}

// leftoversOf returns the data that left an Application while it did not prune, and that it deletes now that it does.
func (s *Session) leftoversOf(ctx context.Context, change *repograph.Change, before, after *repograph.Owner) repograph.Fates {
	var fates repograph.Fates
	graphs, commits := s.earlierGraphs(ctx, func(version git.Revised) bool {
		return version.Deleted && slices.ContainsFunc(before.Paths, func(dir string) bool { return tree.Within(version.Path, dir) })
	})
	for i, graph := range graphs {
		earlier := graph.Owner(before.ID)
		if earlier == nil || earlier.Prunes || !before.Complete() {
			break
		}
		for _, object := range earlier.Objects {
			isGone := change.Base.Object(object.ID) == nil && change.Head.Object(object.ID) == nil && fates.Of(object.ID) == nil
			if !isGone || object.Handling.Guarded || !graph.HoldsData(object.ID.GroupKind()) {
				continue
			}
			leftover := &repograph.Object{ID: object.ID, Manifest: new(*object.Manifest), Owner: before, Revision: repograph.Base}
			leftover.Manifest.Origin = repograph.Origin{Field: "spec.syncPolicy"}
			message := fmt.Sprintf("it left git in %s, while nothing was pruned; unless someone has deleted it since, this deletes it", commits[i])
			fates = append(fates, &repograph.Fate{
				Object: leftover, Outcome: repograph.Deleted, Remedy: "put it back in git first",
				Why: []repograph.Evidence{{Message: message, At: after.Ref("spec.syncPolicy.automated")}},
			})
		}
	}
	return fates
}

// checkGuardWasDelivered deletes an object whose guard was added to its chart without a new version, and so never went live.
func (s *Session) checkGuardWasDelivered(ctx context.Context, change *repograph.Change, fate *repograph.Fate) {
	owner := fate.Object.Owner
	if release := change.Fates.Of(owner.ID); change.Head.Owner(owner.ID) == nil && (release == nil || !release.Outcome.Lost() || release.SparesObjects) {
		return
	}
	graphs, commits := s.earlierGraphs(ctx, func(version git.Revised) bool {
		return version.Path == fate.Object.Manifest.Origin.Path || path.Base(version.Path) == "values.yaml" && slices.Contains(owner.Inputs, version.Path)
	})
	for i, graph := range graphs {
		earlier := graph.Object(fate.Object.ID)
		if earlier == nil || earlier.Owner == nil || earlier.Owner.ChartVersion != owner.ChartVersion || !earlier.Owner.Object.Manifest.Equal(owner.Object.Manifest) {
			return
		}
		if !earlier.Handling.OutlivesOwner {
			fate.Outcome, fate.Remedy = repograph.Deleted, "first merge a new version of the chart, and let it reconcile"
			fate.Why = []repograph.Evidence{{
				Message: fmt.Sprintf("its guard came with %s, which left the chart's version alone, so Flux never delivered it", commits[i]),
				At:      fate.Object.Ref("metadata.annotations"),
			}}
			return
		}
	}
}
