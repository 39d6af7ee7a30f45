package load

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findLockouts finds the roots that read this branch, and that the change sends to a URL or ref that may not exist.
// Where a root delivers that setting itself, no later commit can take it back.
func (l *Loader) findLockouts(change *repograph.Change) []repograph.Lockout {
	var lockouts []repograph.Lockout
	for _, root := range change.Head.Owners {
		before := change.Base.Owner(root.ID)
		if root.Parent() != nil || before == nil || before.Assumed || before.Pin != "" || len(before.Paths) == 0 {
			continue
		}
		follower, ok := l.Controllers.For(root.ID.GroupKind()).(controller.Follower)
		if !ok {
			continue
		}
		was, is := follower.Upstreams(change.Base, before), follower.Upstreams(change.Head, root)
		if len(was) != len(is) {
			continue
		}
		for i := range is {
			if lockout, found := l.lockoutOf(root, was[i], is[i]); found && deliversAlone(change.Base, before, was[i].URLAt.Object) {
				lockouts = append(lockouts, lockout)
			}
		}
	}
	return lockouts
}

// deliversAlone reports whether an object reaches the cluster from git, and only by way of one root.
func deliversAlone(g *repograph.Graph, root *repograph.Owner, object *repograph.Object) bool {
	appliers := appliersOf(g, object)
	return len(appliers) > 0 && !slices.ContainsFunc(appliers, func(owner *repograph.Owner) bool { return owner.Root() != root })
}

func (l *Loader) lockoutOf(root *repograph.Owner, was, is controller.Upstream) (repograph.Lockout, bool) {
	from, to := controller.NormalURL(was.URL), controller.NormalURL(is.URL)
	lacksRef := slices.ContainsFunc(root.Gaps, func(gap repograph.Gap) bool { return gap.Kind == repograph.GapMissingRef })
	switch {
	case unknown.Has(was.URL + is.URL + is.Ref):
		return repograph.Lockout{}, false
	case from != to && !l.isRemote(to):
		isFetched := len(root.Downloads) > 0 && root.Complete()
		return wrongURL(root, was, is, l.isRemote(from)), !isFetched && (l.isRemote(from) || root.Pin == "")
	case was.Ref != is.Ref && lacksRef:
		return l.wrongRef(root, was, is), true
	}
	return repograph.Lockout{}, false
}

// isRemote reports whether a URL in normal form is a remote of this repository or of another clone, or is listed in the config.
func (l *Loader) isRemote(url string) bool {
	known := slices.Clone(l.Repo.URLs)
	for _, other := range l.Others {
		known = append(known, other.URLs...)
	}
	return slices.ContainsFunc(known, func(own string) bool { return controller.NormalURL(own) == url })
}

func wrongURL(root *repograph.Owner, was, is controller.Upstream, wasRemote bool) repograph.Lockout {
	old, url := tree.WithoutCredentials(was.URL), tree.WithoutCredentials(is.URL)
	isMistyped := wasRemote && refs.Misspelt(controller.NormalURL(is.URL), []string{controller.NormalURL(was.URL)}) != ""
	config := fmt.Sprintf("repos: [%q]", url)
	return repograph.Lockout{
		Root: root.ID, At: is.URLAt, Why: fmt.Sprintf("its URL becomes %s, which is no remote of this repository", url),
		Help: fmt.Sprintf("write %s; or, if the repository has moved, add `%s` to .gitopsvet.yaml", old, config),
		RestsOn: repograph.Assumption{
			Kind: repograph.AssumedSource, Subject: url, Message: "no copy of this repository is at " + url,
			Evidence: "no remote has that URL", Answer: repograph.YesIf(isMistyped),
		},
	}
}

func (l *Loader) wrongRef(root *repograph.Owner, was, is controller.Upstream) repograph.Lockout {
	meant := refs.Misspelt(is.Ref, []string{was.Ref, l.Repo.Branch, l.Repo.DefaultBranch, "HEAD"})
	help := "push " + is.Ref + " before this change merges, and fetch it into this clone"
	if meant != "" {
		help = "write " + meant + "; or " + help
	}
	return repograph.Lockout{
		Root: root.ID, At: is.RefAt, Why: fmt.Sprintf("it follows %s, which this clone does not have", is.Ref), Help: help,
		RestsOn: repograph.Assumption{
			Kind: repograph.AssumedSource, Subject: is.Ref, Message: "the server lacks " + is.Ref + " too",
			Evidence: "this clone lacks it", Answer: repograph.YesIf(meant != ""),
		},
	}
}
