package repograph

import "cmp"

// Assumption is a guess that stands in for something that git does not say.
type Assumption struct {
	Kind AssumptionKind
	// Subject is the path, URL or name that the guess is about.
	Subject string
	// Message states the guess, and Evidence why it was made.
	Message, Evidence string
	// Config is the line for .gitopsvet.yaml that settles it, if there is one.
	Config string
	// Answer is what the evidence in git makes of the guess. It is Open unless whoever guesses says otherwise.
	Answer Answer
	// Object is set for a guess that one object exists in the cluster.
	Object ID
}

// Answer settles a question such as which version runs, which plugin renders, which repository a URL is, or whether a file is a root.
type Answer int

// The answers.
const (
	// Open means that git allows either answer. No finding that rests on an open question is an error.
	Open Answer = iota
	Yes
	No
)

// YesIf returns Yes where there is evidence, and else leaves the question open.
func YesIf(hasEvidence bool) Answer {
	if hasEvidence {
		return Yes
	}
	return Open
}

// AssumptionKind says what a guess is about.
type AssumptionKind string

// The kinds of guess, spelt as in the JSON report.
const (
	// AssumedRoot says that something outside the repository applies a path.
	AssumedRoot AssumptionKind = "root"
	// AssumedSkipped says that nothing applies a path that could be a root.
	AssumedSkipped AssumptionKind = "skipped"
	// AssumedCluster says which cluster some roots are in, or that a cluster is retired.
	AssumedCluster AssumptionKind = "cluster"
	// AssumedSource says that a URL means this repository.
	AssumedSource AssumptionKind = "source"
	// AssumedObject says that an object is in the cluster although no owner applies it.
	AssumedObject AssumptionKind = "object"
	// AssumedPlugin says how a plugin renders.
	AssumedPlugin AssumptionKind = "plugin"
	// AssumedImport says that something is still as an import has it.
	AssumedImport AssumptionKind = "import"
	// AssumedSetting says what a value, version or flag outside git is.
	AssumedSetting AssumptionKind = "setting"
)

// OpenAssumption returns the unsettled guess that an object's presence rests on, if there is one.
func (g *Graph) OpenAssumption(object *Object) (Assumption, bool) {
	for _, assumption := range g.Assumptions {
		if assumption.Answer == Open && assumption.Object == object.ID && object.Owner == nil {
			return assumption, true
		}
	}
	if object.Owns == nil && object.Manifest.Origin.Imported != "" {
		return g.AsImported(object), true
	}
	return cmp.Or(object.Owner, object.Owns).OpenAssumption()
}

// OpenAssumption returns the unsettled guess that an owner's render rests on, if there is one.
func (o *Owner) OpenAssumption() (Assumption, bool) {
	for owner := o; owner != nil; owner = owner.Parent() {
		for _, assumption := range owner.Assumptions {
			if assumption.Answer == Open {
				return assumption, true
			}
		}
	}
	return Assumption{}, false
}
