package repograph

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
	// Scope is what it could hold. It hides nothing else.
	Scope Scope
	// Beside are the files of the same build that only hold objects, so that an edit of one can't alter what is missing.
	Beside []string
	// ValuesDigest is set for a chart's dependency. It changes with all that the chart passes down to it.
	ValuesDigest string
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
