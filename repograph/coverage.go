package repograph

// Coverage says which of the changed manifests were rendered, and why the others were not.
type Coverage struct {
	// Rendered is sorted.
	Rendered  []string
	Unchecked []Unchecked
}

// Unchecked is a part of a change whose effect can't be told.
type Unchecked struct {
	// Owner is the one that can't be rendered, or nil if no owner is known to read the files.
	Owner *Owner
	// Paths are the changed files, sorted. There are none if only the owner's manifest changes.
	Paths          []string
	Reason, Remedy string
	// LikelyUnused is set where the files seem to be put aside, or the change seems only to fix a build.
	LikelyUnused bool
}
