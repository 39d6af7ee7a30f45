package repograph

// ChartValues says which files give values to a chart that could not be rendered.
type ChartValues struct {
	// Files are in the order in which Helm reads them, so a later one wins.
	Files []ValuesFile
	// Key is the one under which they hold the values of a dependency. It is empty for a chart that is installed itself.
	Key string
	// Field is the part of the owner's spec that names the chart, if it can have several. The values written there win over the files.
	Field string
	// Release and Namespace are set where they are not those of the owner.
	Release, Namespace string
}

// ValuesFile is a file of Helm values in the repository under check.
type ValuesFile struct {
	Path string
	// Text may hold a password, so it must never be shown.
	Text []byte
}

// UnusedValue is one scalar among the values of a release that has no effect.
type UnusedValue struct {
	Owner *Owner
	// Value leads to the scalar, and Key is the highest key on the way that the chart never reads. At is where that is written.
	Value, Key Path
	At         Ref
	// Meant is what the chart does read that the key seems to stand for. It may be empty.
	Meant Path
	// Chart is the chart's name and version.
	Chart string
}
