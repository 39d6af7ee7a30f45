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
	// PausesPruning is set for an owner that prunes, and that leaves every object alone as long as its spec or its files are as they are.
	PausesPruning bool
	// NeverUpdates is set for an owner that leaves an object as it is, once it has it.
	NeverUpdates bool
	// Decrypts reports whether it is set up to decrypt SOPS documents.
	Decrypts bool
	// Guard keeps one of its objects from being pruned, and ReplaceJob lets one of its Jobs change.
	Guard, ReplaceJob Annotation
	// GuardsAll is set when a setting of its own lets every object outlive it, also one that was not rendered.
	GuardsAll bool
	// Pin is the other ref or repository that it follows. A change to this branch leaves its files alone.
	Pin string
	// ReleaseName is set for an owner that gives its Helm release a name other than its own.
	ReleaseName string
	// Chart is the name in the Chart.yaml that it rendered, if it rendered one.
	Chart string
	// ChartVersion is the version in that file. WaitsForVersion means that an edit of the chart arrives only with a new one.
	ChartVersion    string
	WaitsForVersion bool
	// UnknownValues says where its chart gets which values that are not in git, sorted.
	UnknownValues []string
	// Manual is set for an owner that applies nothing until a person asks it to.
	Manual bool
	// Suspended is set for an owner that does not even read its source. It is Manual too.
	Suspended bool
	// SuspendedSource names its source if that fetches no new commit. The owner goes on running, with the files that it has.
	SuspendedSource ID
	// TracksOrphans is set for an owner that can still delete an object which left it long ago.
	TracksOrphans bool
	// HowToStop says how a person ends its work and keeps its objects.
	HowToStop string
	// Leftover is set at head for an owner that leaves git and stays in the cluster.
	Leftover *Leftover
	// LastRun is set at base for a suspended owner whose Objects are taken from the last commit at which it ran.
	// It is the manifest that the owner had then.
	LastRun *Manifest
	// Paths are the directories that its spec names in this repository, even if they can't be rendered.
	Paths []string
	// Inputs are the files that its render read, sorted. See InRepository for those of another repository.
	Inputs []string
	// Downloads is the remote content that its render asked for, whether or not it was there.
	Downloads []Remote
	// RefusesOCILinks is set if it can't download a chart for which an HTTP repository's index gives an oci:// URL.
	RefusesOCILinks bool
	// PatchFiles are those of its inputs that hold patches, not whole objects.
	PatchFiles []string
	// PassedOver are those of its inputs that look like a manifest, and that it ignores since they have no kind.
	PassedOver []string
	// ChartValues has an entry for each chart among its gaps that takes values from files.
	ChartValues []ChartValues
	References  []Reference
	// Settings names the ConfigMaps and Secrets that give it variables or values, even if they are optional.
	Settings []ID
	// Patches are the patches of its render whose target has a name.
	Patches []Patch
	// Undefined lists the variables that have no value although all their sources are in git.
	Undefined []Variable
	// Scope is what it could apply, going by its settings alone.
	Scope Scope
	// Installed holds, for a root, the objects that come with its controller.
	Installed []ID
	// Gaps are the parts that can't be rendered. Objects holds the rest.
	Gaps []Gap
	// Assumptions are the guesses that its render rests on. Those of the owners above it count too.
	Assumptions []Assumption
	// Failure is set when the controller's render fails. It then applies and prunes nothing.
	Failure *Failure
	// PossibleFailure is set instead where an unknown value or a guess may be the cause. A gap then says so.
	PossibleFailure *Failure
	// InstallFailure and UpgradeFailure are set where only one of the two fails. See Change.FailureOf.
	InstallFailure, UpgradeFailure *Failure
	// Refusals are the reasons for which its controller does not act on it, although its files render.
	Refusals []Failure
	// Withheld are the edits of its template that it does not pass on to the objects which it has already.
	Withheld []Remark
	// Repeated names the objects that its render gives more than once. Objects holds only one of each.
	Repeated []ID
}

// Parent returns the owner that applies this one, or nil for a root.
func (o *Owner) Parent() *Owner { return o.Object.Owner }

// Root returns the owner at the top of the chain that applies this one.
func (o *Owner) Root() *Owner {
	for o.Parent() != nil {
		o = o.Parent()
	}
	return o
}

// Author returns the owner whose manifest a person writes: this one, or the ApplicationSet that generates it.
func (o *Owner) Author() *Owner {
	if parent := o.Parent(); parent != nil && parent.ID.GroupKind() == ApplicationSet {
		return parent
	}
	return o
}

// Ref points at a field of the owner's manifest.
func (o *Owner) Ref(field string) Ref { return o.Object.Ref(field) }

// Complete reports whether Objects is all that the owner applies.
func (o *Owner) Complete() bool { return o.Failure == nil && len(o.Gaps) == 0 }

// Failure is why a render fails.
type Failure struct {
	Message string
	// Help is the remedy, where the renderer knows a better one than "fix it".
	Help string
	// Missing is the repository path that does not exist, if that is the cause.
	Missing string
	// Path and Line give the file that causes it. Without them, Field names the owner's own field.
	Path  string
	Line  int
	Field string
	// Text is what to point at in that file or field.
	Text string
	// WithAnyValues is set for a chart that fails whatever values it gets.
	WithAnyValues bool
	// AsksForValues is set where a chart itself refuses its values, with required, fail or its schema.
	AsksForValues bool
	// ForVersion is set for a chart that fails only with the version of Kubernetes that it was given.
	ForVersion bool
	// RestsOn is set for a failure that comes only if something is so that git does not show.
	RestsOn Assumption
}

// Reference is one object's mention of another that must exist.
type Reference struct {
	Target ID
	// Field is where the owner's manifest names it.
	Field string
	Role  Role
	// Key is set where the owner reads one key of a Secret or ConfigMap. KeyField is where it names that.
	Key, KeyField string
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
	Decryption  Role = "decryption"
)

// Patch is a kustomize patch with a named target, or an entry of images.
type Patch struct {
	// Path is the kustomization file that lists it. For a patch in an owner's spec, Field is set instead.
	Path, Field string
	// Target describes what it selects, and Name is the name as written.
	Target, Name string
	Matched      bool
	IsImage      bool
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
	// VersionKnown is set when git or the config says which of the two the controller does.
	VersionKnown bool
	// Imported is the date of an import that gives one of the sources. That may have the variable by now.
	Imported string
}
