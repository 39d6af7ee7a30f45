package repograph

import (
	"bytes"

	kjson "sigs.k8s.io/json"
)

// Manifest is one rendered document. Revisions and clusters share manifests, so nothing may change one.
type Manifest struct {
	APIVersion, Kind, Namespace, Name string
	Labels, Annotations               map[string]string
	Finalizers                        []string
	// JSON is the whole document with sorted keys. A Secret's values are replaced.
	JSON []byte
	// SecretDigest tells whether two Secrets hold the same values.
	SecretDigest string
	// SecretValues holds those values by key, decoded, so that reports can mask their copies. Never print one.
	SecretValues map[string]string
	// Encrypted is set for a SOPS document.
	Encrypted bool
	// NameVaries is set when every render or upgrade gives another name.
	NameVaries bool
	// Varying are the fields that helm template fills with another random value or time at every render.
	// The manifest holds fixed stand-ins there.
	Varying []Path
	// Inferred is set for an owner that git suggests and does not prove.
	Inferred Inference
	Origin   Origin
}

// Inference says what had to be guessed to get a manifest.
type Inference string

// The inferences.
const (
	// NotInferred is for a manifest that follows from git alone.
	NotInferred Inference = ""
	// StandIn stands for the Applications that a generator finds outside git.
	StandIn Inference = "stand-in"
	// ListedCluster is an Application for a cluster that only an override names. It would be generated without that too.
	ListedCluster Inference = "listed-cluster"
	// InstalledWithValues comes from a chart that may be installed with values that git does not hold.
	InstalledWithValues Inference = "values"
)

// Origin says where a manifest is written, as far as its renderer knows.
// When it is empty, the manifest is looked for among the owner's inputs.
type Origin struct {
	// Path is a file of the repository: plain YAML, or a chart's template.
	Path string
	// Field is the part of the owner's own manifest that is its template, such as spec.template.
	Field string
	// Template names the file inside a chart or base that is not in the repository.
	Template string
	// Imported is the date of the import at Path, for a manifest that comes from one.
	Imported string
}

// Unmarshal fills a struct from the document as Kubernetes does: a key must match its field's json
// tag exactly. A field of the wrong type is left empty, the rest are filled, and the error names the first.
func (m *Manifest) Unmarshal(into any) error {
	return kjson.UnmarshalCaseSensitivePreserveInts(m.JSON, into)
}

// Equal reports whether two manifests have the same content.
func (m *Manifest) Equal(other *Manifest) bool {
	return m == other || bytes.Equal(m.JSON, other.JSON) && m.SecretDigest == other.SecretDigest
}

// Object is a manifest as one owner applies it to one cluster.
type Object struct {
	ID       ID
	Manifest *Manifest
	// Owner applies it. It is nil for a root, which something outside the repository applies.
	Owner *Owner
	// Owns is set when the object is an owner itself.
	Owns     *Owner
	Handling Handling
	Revision Revision
	// Recalled is set at base for an object that is live as an earlier commit had it.
	Recalled *Recalled
}

// Ref points at a field of the object, given as text such as spec.dependsOn[1].name. Path has the notation.
func (o *Object) Ref(field string) Ref { return o.At(ParsePath(field)) }

// At points at a field of the object.
func (o *Object) At(field Path) Ref { return Ref{Revision: o.Revision, Object: o, Field: field} }

// IsSentOver reports whether a run applies a head object over the live one, which is nil if base has none.
// An owner marks what it applies, so an object that changes hands differs too.
func (o *Object) IsSentOver(live *Object) bool {
	if live == nil {
		return false
	}
	return !o.Handling.SentOnlyIfChanged || !o.Manifest.Equal(live.Manifest) || live.Owner == nil || live.Owner.ID != o.Owner.ID
}

// Handling is what the owner's controller makes of an object's markers and of the owner's settings.
type Handling struct {
	// Guarded means that it stays when it leaves an owner that prunes.
	Guarded bool
	// OutlivesOwner means that it stays when its owner is deleted with a cascade.
	OutlivesOwner bool
	// Restored means that the owner makes it again, unprompted, when it disappears.
	Restored bool
	Update   Update
	// CreatedOnce means that a Refused object is still created, and only each later apply is refused.
	CreatedOnce bool
	// SentOnlyIfChanged means that a run leaves it out while the live object is as git has it.
	SentOnlyIfChanged bool
	// Why names the setting that decides Update, where one does.
	Why Evidence
	// Remedy says how to fix a Refused or ReplacedOnSuccess update, or to narrow a Forced one.
	Remedy string
	// KeptFields are left as they are in the live object. Each has only keys, and holds for every item of a list on its way.
	KeptFields []Path
	// UnstableFields are the varying fields of its manifest that each sync overwrites.
	UnstableFields []Path
	// Apply is how the object is sent to the API server, which decides what the server refuses.
	Apply ApplyMethod
	// KeepsCopy means that the applier stores the whole manifest in an annotation, as kubectl apply does.
	KeepsCopy bool
	// SkipsValidation means that it opts out of validation, so that its unknown fields are taken as meant.
	SkipsValidation bool
	// Merges means that it asks to be merged into an object that something else manages.
	Merges bool
	// RecreatedOnRun means that each sync or upgrade deletes it and creates it again, even if it is unchanged.
	RecreatedOnRun bool
	// RemovedAfterRun means that a run that succeeds deletes it.
	RemovedAfterRun bool
	// OutsideRelease means that Helm applies it apart from the release, as a hook or from crds/.
	OutsideRelease bool
	// OrphansDependents means that an uninstall leaves what Kubernetes created for it.
	OrphansDependents bool
	// StaysEncrypted means that it asks to be applied without decryption.
	StaysEncrypted bool
	// Order is when the object is applied, within one sync of its owner.
	Order Order
}

// ApplyMethod is how a controller sends an object to the API server.
type ApplyMethod int

// The ways to apply an object.
const (
	// ClientSideApply lets the server drop an unknown field, with a warning.
	ClientSideApply ApplyMethod = iota
	// ServerSideApply makes the server refuse an unknown field.
	ServerSideApply
	// NormalizedServerSideApply is ServerSideApply, except that most built-in kinds lose their unknown fields first.
	NormalizedServerSideApply
	// NeverApplied means that the controller renders the object and does not send it.
	NeverApplied
	// ServerSideInstall is ServerSideApply for a new Helm release. An upgrade keeps the method of the install.
	ServerSideInstall
)

// Update is how a change reaches a live object.
type Update int

// The ways in which a change reaches a live object.
const (
	// Patched changes it in place, which fails on an immutable field.
	Patched Update = iota
	// Forced deletes it and makes it again when the patch is refused.
	Forced
	// Replaced makes it anew on every run, as for a hook.
	Replaced
	// ReplacedOnSuccess removes it only after a run that succeeds.
	ReplacedOnSuccess
	// Skipped never touches it once it exists.
	Skipped
	// Refused means that it can't be applied as written.
	Refused
)

// Annotation is a key and value that a controller acts on.
type Annotation struct{ Key, Value string }

// String returns the annotation as it is written in YAML.
func (a Annotation) String() string { return a.Key + ": " + a.Value }
