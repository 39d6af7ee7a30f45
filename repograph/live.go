package repograph

import "slices"

// This file has the three ways in which a cluster differs from the files: it keeps what has left git, it holds
// what an earlier commit applied, and it has not yet taken what a suspended owner is given.

// Leftover says why an owner is in the cluster although nothing in git gives it any more.
// It goes on running the head files with the spec that it had at base.
type Leftover struct {
	Why Evidence
	// MayBePruned is set if its parent still lists it, so that a sync by hand, a resume or a repair deletes it.
	MayBePruned bool
}

// LeftBehind returns the nearest owner that has a Leftover, from this one upwards. It returns nil for an owner
// that is in git, and for a nil owner.
func (o *Owner) LeftBehind() *Owner {
	for o != nil && o.Leftover == nil {
		o = o.Parent()
	}
	return o
}

// InGit reports whether a cluster that is rebuilt from this revision would have the owner.
func (o *Owner) InGit() bool { return o != nil && o.LeftBehind() == nil }

// InGit returns the graph without the owners that are left behind, as a rebuilt cluster would be.
func (g *Graph) InGit() *Graph {
	if !slices.ContainsFunc(g.Owners, func(owner *Owner) bool { return owner.Leftover != nil }) {
		return g
	}
	rebuilt := *g
	rebuilt.Owners, rebuilt.owners = nil, nil
	for _, owner := range g.Owners {
		if owner.InGit() {
			rebuilt.Add(owner)
		}
	}
	return &rebuilt
}

// InGit returns the change without the owners that it leaves behind.
func (c *Change) InGit() *Change {
	rebuilt := *c
	rebuilt.Head = c.Head.InGit()
	return &rebuilt
}

// Endangered is an object with data that left git before base and stayed in the cluster. A change deletes it,
// unless a person has done so since.
type Endangered struct {
	Object ID
	// LeftBy is the commit that took it, or its owner, out of git.
	LeftBy Commit
	// Why points at the part of the change that deletes it.
	Why Evidence
	// MayStay is as in a Fate.
	MayStay bool
}

// StillInCluster returns the guess that nobody has deleted an object which left git.
func StillInCluster(id ID, evidence string) Assumption {
	return Assumption{Kind: AssumedObject, Subject: id.String(), Message: id.Title() + " is still in the cluster", Evidence: evidence}
}

// Recalled says why a base object is taken from an earlier commit: the files of base never reached the cluster.
type Recalled struct {
	Why string
	// Remedy says how to keep the object. An annotation at base would not reach it.
	Remedy string
	// Doubt is set where a person may well have deleted it since.
	Doubt Assumption
}
