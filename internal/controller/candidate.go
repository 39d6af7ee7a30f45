package controller

import "github.com/gitopsvet/gitopsvet/repograph"

// Candidate is something that a person or an installer may have applied to start a controller:
// a file, an overlay, a directory, or a chart with one values file. Discovery decides whether it is a root.
type Candidate struct {
	// File stands for the candidate. An owner that reads this file applies the candidate.
	File  string
	Basis Basis
	// Evidence says why it may be a root, and Path is what declares it in the config.
	Evidence, Path string
	// Doubt says why it may be none all the same. That leaves the question open.
	Doubt string
	// Chart is the Chart.yaml of a chart. An owner that renders the chart makes other installs of it unlikely.
	Chart string
	// OnlyIfSelfApplied is set for a candidate that counts only if it applies itself.
	OnlyIfSelfApplied bool
	// Reads holds the directories that its owners name, if they are known without a render.
	Reads []string
	// Cluster is the name of its cluster. Discovery chooses one if it is empty.
	Cluster string
	// Open returns its roots, and the files that were read to make them.
	Open func() (roots []Root, inputs []string)
	// Self returns a root's manifest as some object below that root has it, or nil if the object is another.
	Self func(root *repograph.Owner, object *repograph.Object) *repograph.Manifest
}

// Basis is the kind of evidence for a candidate. The stronger ones come first.
type Basis int

// The kinds of evidence.
const (
	// Declared is named in the config or by a flag.
	Declared Basis = iota
	// Bootstrapped is proved by a file: a gotk-sync.yaml, a FluxInstance, or a Kustomization that applies its own file.
	Bootstrapped
	// Unreferenced is an owner in a file, overlay or chart that nothing else lists.
	Unreferenced
	// ClusterDirectory is a directory of Kustomizations under one that is named clusters.
	ClusterDirectory
	// BesideRoot is a Kustomization that nothing reaches, and that reads the source of the only cluster.
	// Among several clusters, it is one on which a cluster's root depends.
	BesideRoot
	// LastResort counts only if its engine has no other root.
	LastResort
)

// Root is where a walk starts. Roots with one Cluster share their objects.
type Root struct {
	Cluster string
	// Manifest declares the owner. Its Origin.Path is the file that findings about it point at.
	Manifest *repograph.Manifest
	// Assumed is set where the manifest is a guess.
	Assumed bool
	// Dir is the directory that a Flux root applies. Flux goes on applying it when the root's manifest leaves git.
	Dir string
	// Context holds objects that exist beside the root although no owner applies them,
	// such as the source that a FluxInstance generates. Live finds them.
	Context []*repograph.Manifest
	// Assumptions are the guesses that make it a root.
	Assumptions []repograph.Assumption
}

// Offer is what a controller finds in the files of a revision, before anything is rendered.
type Offer struct {
	Candidates []Candidate
	// Context holds objects that an installer may have applied, such as an AppProject in a file of its own.
	Context []*repograph.Manifest
	// Unreadable are the files that seem to hold an owner, and can't be parsed.
	Unreadable []string
}

// LocalCluster is the cluster in which Argo CD runs, unless something else names it.
const LocalCluster = "in-cluster"

// RemoteCluster names another cluster that is managed from a home cluster.
func RemoteCluster(home, name string) string {
	if home == LocalCluster {
		return name
	}
	return home + "/" + name
}
