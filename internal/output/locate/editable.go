package locate

import "github.com/gitopsvet/gitopsvet/repograph"

// Document returns the start of the mapping that an object is most likely made from, and whether that is in a chart's
// template. Unlike Manifest it may guess, so whoever edits there has to render the result.
func (l *Locator) Document(object *repograph.Object) (start Place, inTemplate, found bool) {
	doc := l.revision(object.Revision).document(object)
	if doc == nil || doc.generated || object.Manifest.Encrypted {
		return Place{}, false, false
	}
	return doc.file.place(doc.node.Line, doc.node.Column, 1), doc.file.template, true
}
