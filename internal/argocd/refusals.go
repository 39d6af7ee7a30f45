package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file finds the owners whose files render, and that Argo CD refuses or ignores for their spec.

func (r *renderer) refuse(failure repograph.Failure, premise repograph.Assumption) {
	failure.RestsOn = premise
	r.learned.Refusals = append(r.learned.Refusals, failure)
}

// checkNamespace refuses an owner in a namespace that its Argo CD does not watch.
func (r *renderer) checkNamespace() {
	namespace, home, ok := r.foreignNamespace()
	if !ok {
		return
	}
	key := appNamespacesSetting
	if isSet(r.owner) {
		key = setNamespacesSetting
	}
	watched := r.setting(key)
	if !watched.mayBe(func(list string) bool { return matchesNamespace(strings.Split(list, ","), namespace) }) {
		premise := watched.premise
		premise.Subject, premise.Answer = key+" "+namespace, repograph.Open
		premise.Message = "nothing outside git has Argo CD watch the namespace " + namespace
		r.refuse(repograph.Failure{
			Message: fmt.Sprintf("Argo CD runs in the namespace %s, and ignores an %s in %s", home, r.owner.ID.Kind, namespace),
			Help:    fmt.Sprintf("set `metadata.namespace: %s`, or add %s to %s in %s", home, namespace, key, parametersMap),
			Field:   "metadata.namespace",
		}, premise)
		return
	}
	if isSet(r.owner) {
		return
	}
	name := appOf(r.owner.Object.Manifest).Project
	project := r.live.Find(AppProject.Named(r.owner.ID.Cluster, home, name))
	if project != nil && project.Origin.Imported == "" && !matchesNamespace(manifest.Spec[projectSpec](project).SourceNamespaces, namespace) {
		r.refuse(repograph.Failure{
			Message: fmt.Sprintf("the project %s takes no Application from the namespace %s", name, namespace),
			Help:    fmt.Sprintf("add %s to `spec.sourceNamespaces` of the project", namespace), Field: "spec.project",
		}, repograph.Assumption{
			Kind: repograph.AssumedSetting, Subject: name + " " + namespace,
			Message: "Argo CD runs in the namespace " + home, Evidence: r.topOwner().ID.Title() + " is there",
		})
	}
}

// foreignNamespace returns the owner's namespace and that of its Argo CD, if they differ and the owner's has no Argo CD of its own.
func (r *renderer) foreignNamespace() (namespace, home string, ok bool) {
	if r.live == nil || isSet(r.owner.Parent()) {
		return "", "", false
	}
	id, top := r.owner.ID, r.topOwner()
	if top.Assumed || id.Namespace == top.ID.Namespace || id.Namespace == "" || unknown.Has(id.Namespace+top.ID.Namespace) {
		return "", "", false
	}
	if strings.Contains(id.Namespace, "argo") || strings.Contains(id.Namespace, "gitops") {
		return "", "", false
	}
	isThere := func(m *repograph.Manifest) bool { return m.Namespace == id.Namespace }
	if slices.ContainsFunc(r.live.OfKind(id.Cluster, repograph.GroupKind{Group: group, Kind: "ArgoCD"}), isThere) {
		return "", "", false
	}
	return id.Namespace, top.ID.Namespace, r.live.Find(repograph.ConfigMap.Named(id.Cluster, id.Namespace, settingsMap)) == nil
}

// matchesNamespace takes globs, and regular expressions between slashes.
func matchesNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSpace(pattern)
		if len(pattern) < 2 || !strings.HasPrefix(pattern, "/") || !strings.HasSuffix(pattern, "/") {
			return unknown.Has(pattern) || globMatches(pattern, namespace)
		}
		matches, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
		return matches || err != nil // Argo CD's expressions can also look ahead, which Go's can't
	})
}

// checkManagedNamespace refuses an Application whose Namespace, which each sync applies first, the API server does not take.
func (r *renderer) checkManagedNamespace(spec *appSpec) {
	metadata := spec.SyncPolicy.ManagedNamespaceMetadata
	if metadata == nil || !spec.SyncPolicy.SyncOptions.has("CreateNamespace=true") {
		return
	}
	for _, problem := range schema.NamespaceLabels(metadata.Labels) {
		keys := problem.Field.Keys()
		if label := keys[len(keys)-1]; !unknown.Has(metadata.Labels[label]) {
			r.refuse(repograph.Failure{
				Message: "the API server refuses its Namespace, as " + problem.Message, Help: problem.Hint, Text: problem.Text,
				Field: string(repograph.Path("spec.syncPolicy.managedNamespaceMetadata.labels").Key(label)),
			}, repograph.Assumption{})
		}
	}
}

// checkLentRevisions refuses a chart that borrows files from two revisions of one repository, or from
// another revision of its own. Argo CD has one checkout of each repository.
func (r *renderer) checkLentRevisions(sources []source) {
	for _, s := range sources {
		used := map[string]source{}
		if !s.isChart() {
			used[comparableURL(s.RepoURL)] = s
		}
		for _, lender := range lendersOf(s, sources) {
			url := comparableURL(lender.RepoURL)
			if first, isUsed := used[url]; isUsed {
				r.compareRevisions(first, lender, first.field == s.field)
			} else {
				used[url] = lender
			}
		}
	}
}

// lendersOf returns the sources from which one takes values files or file parameters.
func lendersOf(s source, sources []source) []source {
	files := slices.Clone(s.Helm.ValueFiles)
	for _, parameter := range s.Helm.FileParameters {
		files = append(files, parameter.Path)
	}
	return slices.DeleteFunc(slices.Clone(sources), func(lender source) bool {
		return lender.Ref == "" || !slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, "$"+lender.Ref+"/") })
	})
}

// compareRevisions refuses two sources of one repository that differ. Argo CD compares a chart's revision
// by its commit, and those of two lenders as they are written.
func (r *renderer) compareRevisions(first, lender source, byCommit bool) {
	one, other := cmp.Or(first.TargetRevision, "HEAD"), cmp.Or(lender.TargetRevision, "HEAD")
	if one == other || unknown.Has(one+other+lender.RepoURL) {
		return
	}
	var premise repograph.Assumption
	if byCommit {
		answer := differentCommits(r.locate(lender.RepoURL, ".").Revision, one, other)
		if answer == repograph.No {
			return
		}
		premise = repograph.Assumption{
			Kind: repograph.AssumedSource, Subject: one + " " + other, Answer: answer,
			Message: one + " and " + other + " are different commits", Evidence: "they are different refs",
		}
	}
	r.refuse(repograph.Failure{
		Message: fmt.Sprintf("it reads one repository at %s and, through $%s, at %s, which Argo CD refuses", one, lender.Ref, other),
		Help:    "give both sources the same targetRevision", Field: first.field + ".targetRevision",
	}, premise)
}

// differentCommits tells whether two refs of a repository differ once the change merges. Rev is nil for another repository.
func differentCommits(rev *controller.Revision, one, other string) repograph.Answer {
	isDefault := func(ref string) bool {
		return slices.Contains([]string{"HEAD", "main", "master"}, strings.TrimPrefix(ref, "refs/heads/"))
	}
	namesHead := one == "HEAD" || other == "HEAD"
	switch {
	case rev == nil && namesHead && isDefault(one) && isDefault(other), rev != nil && rev.Follows(one) && rev.Follows(other):
		return repograph.No
	case rev == nil, namesHead && rev.DefaultBranch == "":
		return repograph.Open
	}
	return repograph.YesIf(rev.Follows(one) != rev.Follows(other)) // the merge moves one of them
}
