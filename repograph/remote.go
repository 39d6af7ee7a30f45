package repograph

import (
	"cmp"
	"fmt"
)

// Remote is content that lies outside the repository.
type Remote struct {
	Kind RemoteKind
	// URL is a chart repository (https or oci), a git repository, a file, or an image's repository (oci).
	URL string
	// Name is a chart's name. It is empty where an oci URL already ends in it.
	Name string
	// Version is a chart's version, range or digest, a git ref, or an image's tag or digest. Empty means the newest.
	Version string
	// Match says how Version is read.
	Match VersionMatch
	// TagPrefix stands before Version in the names of a git repository's tags.
	TagPrefix string
	// File is set for a git repository whose address may also be that of a file of manifests. That is tried first.
	File string
	// NeedsLogin is set when the cluster logs in to download it. A server may then hide it from those who don't.
	NeedsLogin bool
}

// Compare orders by kind, address and version.
func (r Remote) Compare(other Remote) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.URL, other.URL), cmp.Compare(r.Name, other.Name),
		cmp.Compare(r.Version, other.Version), cmp.Compare(fmt.Sprint(r), fmt.Sprint(other)))
}

// RemoteKind says how remote content is fetched.
type RemoteKind string

// The kinds of remote content. An image is only asked about, never downloaded.
const (
	RemoteChart  RemoteKind = "chart"
	RemoteGit    RemoteKind = "git"
	RemoteFile   RemoteKind = "file"
	RemoteImage  RemoteKind = "image"
	RemoteSchema RemoteKind = "schema"
)

// VersionMatch says whether a version is a name or a semver range. The text alone does not tell: 1.0 can be either.
type VersionMatch string

// The ways to read a version.
const (
	// MatchNameOrRange takes the tag or ref of that name if there is one, and otherwise reads a range.
	// A version such as 1.2 or v1.2.3 is only a name, except in the index of an HTTP chart repository.
	MatchNameOrRange VersionMatch = ""
	// MatchName takes only the tag, ref or digest of that name.
	MatchName VersionMatch = "name"
	// MatchRange takes the highest version in the range.
	MatchRange VersionMatch = "range"
	// MatchHelmRange is MatchRange among the tags that Helm lists, which leaves out those that start with v.
	MatchHelmRange VersionMatch = "helm-range"
	// MatchFullName is MatchName for a program that can't find a commit by the start of its ID.
	MatchFullName VersionMatch = "full-name"
)

// MissingArtifact is one use of remote content that fetch proved not to exist.
type MissingArtifact struct {
	Remote Remote
	// User is the manifest of the owner that needs it, or the workload that runs the image.
	User *Object
	// At is where the version is written.
	At Ref
	// Title names the content for people, such as "image ghcr.io/acme/web:1.2".
	Title string
	// Proof is what the server said, such as "ghcr.io has no such tag".
	Proof string
	// Newest is the highest version that does exist, if it is known.
	Newest string
	// OCILink is set instead of Proof where the chart exists, at an address that its user can't follow.
	OCILink string
}
