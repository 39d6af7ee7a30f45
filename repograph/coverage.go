package repograph

// Coverage says how each changed file that shapes a build was judged. A file that no build reads, such as
// a script, is in none of its lists.
type Coverage struct {
	// Rendered are the files that an owner reads, sorted.
	Rendered []string
	// Alone are the files that no known owner reads, and that were judged by themselves, sorted. See Change.Alone.
	Alone []string
	// Unchecked are the parts that could not be judged. A change that has one is not fully checked.
	Unchecked []Unchecked
	// Unreached is set if some files were judged by themselves, and no owner reads most of the repository.
	Unreached *Unreached
}

// Unchecked is a part of a change whose effect can't be told.
type Unchecked struct {
	// Owner is the one that can't be rendered, or nil if no owner is known to read the files.
	Owner *Owner
	// Paths are the changed files, sorted. There are none if only the owner's manifest changes.
	Paths          []string
	Cause          UncheckedCause
	Reason, Remedy string
	// Remote is what a download would have to bring, for the cause NotDownloaded.
	Remote *Remote
}

// UncheckedCause says why a part of a change could not be judged.
type UncheckedCause int

// The causes.
const (
	// HiddenAtBase means that the part could not be seen before the change either.
	HiddenAtBase UncheckedCause = iota
	// NotDownloaded means that a build which no owner reads waits for fetch. For an owner, that is a plain gap.
	NotDownloaded
	// OwnerUnknown means that an object which may hold data leaves a build that no known owner reads.
	OwnerUnknown
	// HiddenByChange means that base could be judged, and head can't.
	HiddenByChange
	// RenderFails means that a build fails, crashes or is past a limit, or that a file can't be read.
	RenderFails
)

// Unreached counts the manifests of head that no owner reads.
type Unreached struct {
	Count, Total int
	// Dir is the directory at the top that holds the most of them.
	Dir string
}

// Build is the type of the owners that stand in for unknown ones in Change.Alone. Its name is the path that is built.
var Build = GroupKind{"gitopsvet.dev", "Build"}
