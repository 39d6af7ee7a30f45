package repograph

// Review is what the controllers have to say about the settings of one revision.
type Review struct {
	// IneffectiveGuards are protections that do nothing as they are written or placed.
	IneffectiveGuards []Remark
	// IgnoredSettings are hooks, options and waves that are misspelt.
	IgnoredSettings []Remark
	// ProjectViolations are the things that an Application's project forbids.
	ProjectViolations []Remark
	// Collisions are owners that manage one thing, although they may share no object.
	Collisions []Remark
	// UnusedValues are Helm values that the chart never reads. Only the releases that a change alters are searched.
	UnusedValues []UnusedValue
	// RepeatedKeys are written twice in a file, of which the build takes the last. Only the changed files are searched.
	RepeatedKeys []Remark
	// PlainSecrets are in the clear where SOPS was meant. Only the changed files are searched.
	PlainSecrets []PlainSecret
	// UnwatchedInputs are the files whose commits do not make a controller render anew.
	UnwatchedInputs []UnwatchedInputs
	// Cascades has an entry for each manifest that can hold a resources finalizer.
	Cascades []Cascade
}

// PlainSecret is a Secret, or a generator's file, with values that should be encrypted and are not.
type PlainSecret struct {
	Path string
	Line int
	// Name is empty for a generator's file, and Object is nil unless an owner renders a Secret of that name from it.
	Name   string
	Object *Object
	Keys   []string
	// Config is the .sops.yaml that says so. It is empty where the Secret is encrypted in part, or was so at base.
	Config string
}

// Remark is a Mistake with the objects that it is about.
type Remark struct {
	Mistake
	Subjects []ID
	// Cause is the same wherever the same mistake shows, in any cluster.
	Cause   string
	Related []Evidence
}

// UnwatchedInputs is what one written manifest-generate-paths misses, in all the Applications that have it.
type UnwatchedInputs struct {
	Apps []*Owner
	// Missed is sorted.
	Missed []string
	// Written is the annotation's value At its place, and Complete a value that misses nothing.
	Written, Complete string
	At                Ref
}

// Cascade is the resources finalizers of one manifest, and what they would delete.
type Cascade struct {
	// Object is an Application, an ApplicationSet or an AppProject.
	Object     *Object
	Finalizers []Finalizer
	// OfApplications is set where the finalizers are those of Applications: the object itself, or those that it generates.
	OfApplications bool
	// Losses works out, for each such Application, what its deletion would take. It is nil unless OfApplications is set.
	Losses func() []Fates
}

// Finalizer is one use of Argo CD's resources finalizer, in any spelling.
type Finalizer struct {
	Name string
	At   Ref
	// Right is the spelling to use, where Argo CD never removes this one.
	Right string
	// Implicit is set where an ApplicationSet adds it, and no manifest has it.
	Implicit bool
}

// Reinstall is a change after which a chart is installed anew: helm-controller uninstalls the release first,
// and Argo CD starts a second one for a renamed Application.
type Reinstall struct {
	// Former is the Application's name at base. It is empty for a HelmRelease, which keeps its own.
	Former ID
	// What changes From one value To another, At a field of head.
	What, From, To string
	At             Ref
	// Remedy keeps the release as it is.
	Remedy string
	// Certain is false for a suspended release, a chart whose name is guessed from its address, and what only looks like a rename.
	Certain bool
}

// Lockout is an edit after which a root can't fetch from git, and so can't fetch the correction either.
type Lockout struct {
	Root ID
	// At is the URL or ref at head. Why says what is wrong with it, and Help what to do.
	At        Ref
	Why, Help string
	// RestsOn is that the URL or ref does not exist. It is open unless that is a misspelling of the live one.
	RestsOn Assumption
}
