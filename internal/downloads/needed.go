package downloads

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Needed returns the sources that judging a change needs and that are not downloaded, in two groups.
// The second only may hold a CRD. It is for when the first has been fetched and the CRD is still missing.
func Needed(change *repograph.Change) (needed, lastResort []repograph.Remote) {
	if len(Lacking(change)) == 0 {
		return nil, nil
	}
	index := refs.NewChange(change)
	owners := slices.Concat(touchedOwners(change), possibleProviders(change, index))
	needed = slices.Concat(lackedBy(owners), possibleReaders(change))

	for kind := range editedWithoutSchema(change, index) {
		likely, others := kind.possibleDefiners(change.Head)
		needed = append(needed, likely...)
		// What a downloaded chart makes is seldom refused, and is not worth every other chart of the cluster.
		if kind.isWrittenHere {
			lastResort = append(lastResort, others...)
		}
	}
	return sortedOnce(needed), sortedOnce(lastResort)
}

// Used returns the sources that the owners of both revisions ask for, downloaded or not.
// With onlyTouched, it leaves out the owners that the change does not touch.
func Used(change *repograph.Change, onlyTouched bool) []repograph.Remote {
	if onlyTouched {
		return askedBy(touchedOwners(change))
	}
	return askedBy(slices.Concat(change.Base.Owners, change.Head.Owners, touchedOwners(change)))
}

// touchedOwners returns, from both revisions, the owners that the change edits, adds or deletes.
func touchedOwners(change *repograph.Change) []*repograph.Owner {
	touched := affected.Owners(change)
	for _, fate := range change.Fates {
		if fate.Outcome.Lost() && fate.Object.Owns != nil {
			touched[fate.Object.ID] = affected.Removed
		}
	}
	for _, part := range change.Coverage.Unchecked {
		if part.Owner != nil {
			touched[part.Owner.ID] = affected.Changed
		}
	}
	owners := slices.DeleteFunc(slices.Concat(change.Base.Owners, change.Head.Owners), func(owner *repograph.Owner) bool {
		return touched[owner.ID] == ""
	})
	if change.Alone != nil {
		owners = append(owners, touchedOwners(change.Alone)...)
	}
	return owners
}

// possibleProviders returns the owners whose unrendered part may provide what the change starts to use, or
// may use a Secret, claim or other object of the core group that it deletes.
func possibleProviders(change *repograph.Change, index *refs.Change) []*repograph.Owner {
	var sought []repograph.ID
	for _, use := range index.AffectedUses() {
		if use.Need != refs.Optional && !index.Head.Satisfies(use) {
			sought = append(sought, use.Target)
		}
	}
	for _, fate := range change.Fates {
		if fate.Outcome.Lost() && fate.Cause == nil && fate.Object.ID.Group == "" && fate.Object.Manifest.Origin.Template == "" {
			sought = append(sought, fate.Object.ID)
		}
	}
	var owners []*repograph.Owner
	for _, id := range sought {
		for _, unseen := range index.Head.Gaps(id) {
			// Any chart may hold an object that has no namespace, so there only its name is evidence.
			if unseen.By.Owns != nil && (id.Namespace != "" || unseen.Named) {
				owners = append(owners, unseen.By.Owns)
			}
		}
	}
	return owners
}

// possibleReaders returns the repositories and files that may hold the owner of a changed manifest which no known owner reads.
func possibleReaders(change *repograph.Change) []repograph.Remote {
	if change.Alone == nil {
		return nil
	}
	return slices.DeleteFunc(lackedBy(slices.Concat(change.Base.Owners, change.Head.Owners)), func(source repograph.Remote) bool {
		return source.Kind == repograph.RemoteChart
	})
}

// unknownKind is the kind of a changed object that has no schema.
type unknownKind struct {
	cluster, apiVersion, kind string
	isWrittenHere             bool
}

// possibleDefiners returns the sources that may hold the kind's CRD. The likely ones are its entry in a catalog,
// and those whose name has a word of its group, as cert-manager has of cert-manager.io.
func (k unknownKind) possibleDefiners(graph *repograph.Graph) (likely, others []repograph.Remote) {
	for _, listed := range graph.Schemas {
		if listed.Remote != nil && listed.APIVersion == k.apiVersion && listed.Kind == k.kind {
			likely = append(likely, *listed.Remote)
		}
	}
	group, _, _ := strings.Cut(k.apiVersion, "/")
	if schema.KnowsKindOf(group, k.kind) {
		return likely, nil // its CRD comes with the controller, even in a version that has no schema here
	}
	words := strings.Split(group, ".")
	words = slices.DeleteFunc(words[:len(words)-1], func(word string) bool { return word == "k8s" || word == "x-k8s" })
	for _, owner := range graph.Owners {
		if !unknown.MayEqual(owner.Destination.Cluster, k.cluster) {
			continue
		}
		for _, source := range lackedBy([]*repograph.Owner{owner}) {
			names := owner.ID.Name + " " + owner.Destination.Namespace + " " + path.Base(source.URL) + " " + source.Name
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(names, word) }) {
				likely = append(likely, source)
			} else {
				others = append(others, source)
			}
		}
	}
	return likely, others
}
