package check

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// maxLinesApart is how many stale lines of one file are still reported one by one.
const maxLinesApart = 3

// joinByDocument makes one finding of the mentions of a document that is full of them. The other lines become its evidence.
func joinByDocument(mentions []Finding) []Finding {
	slices.SortFunc(mentions, compareFindings)
	byFile := map[string][]Finding{}
	for _, f := range mentions {
		byFile[f.Location.Path] = append(byFile[f.Location.Path], f)
	}
	var findings []Finding
	for file, lines := range byFile {
		if len(lines) <= maxLinesApart || !source.IsProse(file) {
			findings = append(findings, lines...)
			continue
		}
		joined := lines[0]
		joined.Message = fmt.Sprintf("%d lines of %s are out of date; the first: %s", len(lines), file, joined.Message)
		joined.Fingerprint = tree.Digest([]byte(joined.Rule + "\n" + file))
		joined.Help, joined.Related = "correct them, or list the file under `exclude:` if it is a record of the past", nil
		for _, f := range lines[1:] {
			joined.Related = append(joined.Related, Related{f.Message, f.Location})
			joined.Subjects, joined.Clusters = append(joined.Subjects, f.Subjects...), append(joined.Clusters, f.Clusters...)
			joined.Fix = append(joined.Fix, f.Fix...) // each is the whole remedy for its line
		}
		joined.Subjects, joined.Clusters = distinct(joined.Subjects), sorted(joined.Clusters)
		findings = append(findings, joined)
	}
	return findings
}
