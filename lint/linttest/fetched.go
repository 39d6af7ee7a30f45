package linttest

import (
	"regexp"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/downloads"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/vet"
)

var proofLine = regexp.MustCompile(`(?m)^missing ((?:chart|git|image) .+?): (.+)$`)

// proofsIn reads the lines, as fetch prints them, that say that a source does not exist.
func proofsIn(text string) map[string]string {
	proofs := map[string]string{}
	for _, found := range proofLine.FindAllStringSubmatch(text, -1) {
		proofs[found[1]] = found[2]
	}
	return proofs
}

// fetchedCache returns a cache as fetch would leave it after the case's proofs, or "" if the case has none.
func (c *testCase) fetchedCache(t *testing.T, options vet.Options) string {
	t.Helper()
	if len(c.proofs) == 0 {
		return ""
	}
	options.CacheDir = t.TempDir()
	session, err := vet.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	change, err := session.Change(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range append(downloads.Lacking(change), downloads.AddedImages(change)...) {
		if proof := c.proofs[remote.Describe(source)]; proof != "" {
			if err := session.Remotes.SaveAbsence(source, &remote.AbsentError{Proof: proof}); err != nil {
				t.Fatal(err)
			}
		}
	}
	return options.CacheDir
}
