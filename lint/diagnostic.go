package lint

import "github.com/gitopsvet/gitopsvet/repograph"

// Diagnostic is what a rule reports. Those with the same Cause merge into one finding, across clusters.
type Diagnostic struct {
	Severity Severity
	At       repograph.Ref
	// Subjects and Paths are what it is about, the main one first.
	Subjects []repograph.ID
	Paths    []string
	// Cause identifies the root cause, with no cluster and no line. The default is the first subject or path.
	Cause string
	// Key tells the driver whether base has the same fault. The default is Cause. Set it where the
	// Cause holds something that can change while the fault stays, such as the name of a file.
	Key string
	// Message says what will happen, and Help says what to do about it.
	Message, Help string
	Related       []repograph.Evidence
	// RestsOn is a guess that only this diagnostic depends on. The driver knows those of its objects and their owners.
	RestsOn repograph.Assumption
	// Worsened makes the driver report this diagnostic even if base has the same one.
	// Set it when the change makes an old fault matter.
	Worsened bool
	// Hedged says that the severity is lowered because a part of the repository can't be rendered.
	// A change that only brings that part to light is then not blamed for the higher severity.
	Hedged bool
	// Unchecked says that the diagnostic is about something that could not be checked. A waiver of its
	// subject's gaps covers it, and a strict run fails on it.
	Unchecked bool
	// IsMention says that it is about what a line of a script or a document names. Such findings come after
	// those about the cluster, and many in one document that do not block become one.
	IsMention bool
	// SayMeant is set where the author may well intend what is reported, and holds the objects that a waiver has to name.
	// The driver then starts the help with one waiver that covers all such diagnostics of the rule.
	SayMeant []repograph.ID
	// Fix is offered only when it is the whole remedy.
	Fix []Edit

	// Fates and Describe are set by Pass.ReportFates.
	Fates    repograph.Fates
	Describe func(repograph.Fates) (Diagnostic, bool)
}

// Edit is one change to a file. It replaces At.Text with NewText or, if Annotation is set,
// sets that annotation in the manifest of At.Object.
type Edit struct {
	At         repograph.Ref
	NewText    string
	Annotation repograph.Annotation
}
