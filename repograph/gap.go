package repograph

import "slices"

// Gap is something that can't be rendered. No finding rests on its contents.
type Gap struct {
	Kind   GapKind
	Reason string
	// Key identifies what is missing. While an owner gains no new key, its unknown part holds
	// nothing new, so an object that left the known part is really gone. With no key, the gap
	// may hold anything.
	Key string
	// Config is a line for .gitopsvet.yaml that may close the gap, once it is checked and filled in.
	Config string
	// Remote is set when a download would close the gap.
	Remote *Remote
	// FetchFailed is set when fetch has tried that download, and did not get it.
	FetchFailed bool
	// NotImported names the labels and annotations of a cluster that a template reads and an import lacks.
	NotImported []string
	// Scope is what it could hold. It hides nothing else.
	Scope Scope
	// OfStandIn is set where all that is missing stands for something outside git, as the Application of an unknown cluster does.
	OfStandIn bool
	// Beside are the files of the same build that only hold objects, so that an edit of one can't alter what is missing.
	Beside []string
	// ValuesDigest is set for a chart's dependency. It changes with all that the chart passes down to it.
	ValuesDigest string
	// Reads has the files and directories that the unrendered part names. They may hold unknown values.
	Reads []string
}

// GapKind says why something can't be rendered, which decides the remedy.
type GapKind string

// The kinds of gap, spelt as in the JSON report.
const (
	// GapRemote is content that has not been downloaded.
	GapRemote GapKind = "remote"
	// GapOutsideGit depends on a value or an object that only the cluster or an installer has.
	GapOutsideGit GapKind = "outside-git"
	// GapMissingRef is a branch or tag of this repository that the clone lacks.
	GapMissingRef GapKind = "missing-ref"
	// GapPlugin is the output of a program, which is never run.
	GapPlugin GapKind = "plugin"
	// GapEncrypted is hidden by encryption.
	GapEncrypted GapKind = "encrypted"
	// GapUnreadable is a file whose content the clone does not have.
	GapUnreadable GapKind = "unreadable"
	// GapLimit is past one of gitopsvet's own limits.
	GapLimit GapKind = "limit"
	// GapUnsupported uses a feature that gitopsvet does not model.
	GapUnsupported GapKind = "unsupported"
	// GapFailedBuild is hidden by a build that fails for a reason that the change did not cause.
	GapFailedBuild GapKind = "failed-build"
	// GapUnreached is a changed manifest that no owner is known to read.
	GapUnreached GapKind = "unreached"
	// GapCrash is a bug in gitopsvet or in a library.
	GapCrash GapKind = "crash"
)

// Remedy says what a user can do about a gap of this kind.
func (k GapKind) Remedy() string { return remedies[k] }

var remedies = map[GapKind]string{
	GapRemote:      "run it again with --fetch",
	GapOutsideGit:  "give what is missing under `roots:` or `clusters:` in .gitopsvet.yaml; `gitopsvet init` suggests the lines",
	GapMissingRef:  "fetch that branch or tag, or pass --branch if this change deploys to it",
	GapPlugin:      "if the plugin comes down to kustomize, helm or plain files, say so under `plugins:` in .gitopsvet.yaml",
	GapEncrypted:   "encrypt only the values, so that kinds, names and keys stay readable",
	GapUnreadable:  "check a clone that has the content of every file",
	GapLimit:       "split it into smaller parts, or review this change by hand",
	GapUnsupported: "review this change by hand",
	GapFailedBuild: "fix that build first",
	GapCrash:       "run again with --verbose, and report the stack as a bug",
}

// CauseOfUnchecked classifies a gap that keeps a change to an owner from being judged. Either side may be nil.
func (g Gap) CauseOfUnchecked(before, after *Owner) UncheckedCause {
	switch g.Kind {
	case GapUnreadable, GapLimit, GapFailedBuild, GapCrash:
		return RenderFails
	}
	if before == nil || after == nil || before.Failure != nil {
		return HiddenAtBase
	}
	isSameKind := func(other Gap) bool { return other.Kind == g.Kind }
	losesAll := len(before.Objects) > 0 && len(after.Objects) == 0
	if slices.ContainsFunc(after.Gaps, isSameKind) && (losesAll || !slices.ContainsFunc(before.Gaps, isSameKind)) {
		return HiddenByChange
	}
	return HiddenAtBase
}
