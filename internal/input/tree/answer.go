package tree

// Answer returns the answers to earlier questions in this tree, without recording them.
func (v *View) Answer(questions []Question) []Read {
	reads := make([]Read, len(questions))
	for i, question := range questions {
		reads[i] = Read{question, v.answer(question)}
	}
	return reads
}
