package repograph

// Owner is what applies and deletes objects: a Flux Kustomization, ResourceSet or HelmRelease,
// or an Argo CD Application or ApplicationSet.
type Owner struct {
	ID     ID
	Engine Engine
	// Object is the owner's own manifest.
	Object  *Object
	Objects []*Object
	// Destination is where it applies its objects.
	Destination Destination
	// Assumed is set for a root that no manifest declares, so that its settings are a guess.
	Assumed bool
	// Prunes reports whether an object that leaves it is deleted without anyone asking.
	Prunes bool
	// Decrypts reports whether it is set up to decrypt SOPS documents.
	Decrypts bool
	// Guard keeps one of its objects from being pruned, and ReplaceJob lets one of its Jobs change.
	Guard, ReplaceJob Annotation
	// Pin is the other ref or repository that it follows. A change to this branch leaves its files alone.
	Pin string
	// Chart is the name in the Chart.yaml that it rendered, if it rendered one.
	Chart string
	// Inputs are the repository's files that its render read, sorted.
	Inputs []string
	// PatchFiles are those of its inputs that hold patches, not whole objects.
	PatchFiles []string
	References []Reference
	// Patches are the patches of its render whose target has a name.
	Patches []Patch
	// Undefined lists the variables that have no value although all their sources are in git.
	Undefined []Variable
	// Gaps are the parts that can't be rendered. Objects holds the rest.
	Gaps []Gap
	// Failure is set when the controller's render fails. It then applies and prunes nothing.
	Failure *Failure
}

// Parent gives the owner that applies this one, or nil for a root.
func (o *Owner) Parent() *Owner { return o.Object.Owner }

// Ref points at a field of the owner's manifest.
func (o *Owner) Ref(field string) Ref { return o.Object.Ref(field) }

// Complete reports whether Objects is all that the owner applies.
func (o *Owner) Complete() bool { return o.Failure == nil && len(o.Gaps) == 0 }

// Gap is something that can't be rendered. No finding rests on its contents.
type Gap struct {
	Reason string
	// Key identifies what is missing. While an owner gains no new key, its unknown part holds
	// nothing new, so an object that left the known part is really gone. With no key, the gap
	// may hold anything.
	Key string
	// Remote is set when a download would close the gap.
	Remote *Remote
}

// Remote is content that lies outside the repository.
type Remote struct {
	Kind RemoteKind
	// URL is a chart repository (https or oci), a git repository or a file.
	URL string
	// Name is a chart's name. It is empty where an oci URL already ends in it.
	Name string
	// Version is a chart's version, range or digest, or a git ref. Empty means the newest.
	Version string
}

// RemoteKind says how remote content is fetched.
type RemoteKind string

// The kinds of remote content.
const (
	RemoteChart RemoteKind = "chart"
	RemoteGit   RemoteKind = "git"
	RemoteFile  RemoteKind = "file"
)

// Failure is why a render fails.
type Failure struct {
	Message string
	// Help is the remedy, where the renderer knows a better one than "mend it".
	Help string
	// Missing is the repository path that does not exist, if that is the cause.
	Missing string
	// Path and Line give the file that causes it. Without them, Field names the owner's own field.
	Path  string
	Line  int
	Field string
	// Text is what to point at in that file or field.
	Text string
}

// Reference is one object's mention of another that must exist.
type Reference struct {
	Target ID
	// Field is where the owner's manifest names it.
	Field string
	Role  Role
}

// Role is what a reference is for, spelt as its field.
type Role string

// The roles of a reference.
const (
	DependsOn   Role = "dependsOn"
	Source      Role = "source"
	HealthCheck Role = "healthChecks"
	Values      Role = "valuesFrom"
	Variables   Role = "substituteFrom"
	Project     Role = "project"
)

// Patch is a kustomize patch with a named target.
type Patch struct {
	// Path is the kustomization file that lists it. For a patch in an owner's spec, Field is set instead.
	Path, Field string
	// Target describes what it selects, and Name is the name as written.
	Target, Name string
	Matched      bool
}

// Variable is one use of a substitution variable.
type Variable struct {
	Name string
	// Object is the index in Owner.Objects of the object that uses it.
	Object int
	// Nearest is a defined variable with a similar name, if there is one.
	Nearest string
	// Emptied is set when the controller puts in the empty value, instead of failing.
	Emptied bool
}
