package argocd

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// usesTagPrefix reports whether tagPrefix counts. Argo CD puts it before a version or a range, and before no other ref.
func (s source) usesTagPrefix() bool {
	_, notRange := semver.NewConstraint(s.TargetRevision)
	return s.TagPrefix != "" && s.TargetRevision != "" && notRange == nil
}

// prefixedRevision returns targetRevision with the tagPrefix that Argo CD puts before it.
func (s source) prefixedRevision() string {
	if s.usesTagPrefix() {
		return s.TagPrefix + s.TargetRevision
	}
	return s.TargetRevision
}

// gitRemote returns the download for a source in another git repository.
func (s source) gitRemote() repograph.Remote {
	remote := repograph.Remote{Kind: repograph.RemoteGit, URL: s.RepoURL, Version: strings.TrimPrefix(s.TargetRevision, "HEAD")}
	if s.usesTagPrefix() {
		remote.TagPrefix = s.TagPrefix
	}
	return remote
}
