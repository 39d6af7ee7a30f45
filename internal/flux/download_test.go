package flux

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestOnlyAFullVersionIsATag(t *testing.T) {
	for version, wantRange := range map[string]bool{"1.2.3": false, "v1.2.3": false, "1.2.3-rc.1": false, "1.2": true, "1.x": true, "": true} {
		if got := repositoryChart("oci://example.com/charts", "db", version).Match; (got == repograph.MatchHelmRange) != wantRange {
			t.Errorf("in a registry, %q is matched as %q", version, got)
		}
		if got := repositoryChart("https://example.com/charts", "db", version).Match; got != repograph.MatchNameOrRange {
			t.Errorf("in an index, %q is matched as %q", version, got)
		}
	}
}
