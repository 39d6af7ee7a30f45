package argocd

import "testing"

func TestTagPrefixCountsOnlyForVersionsAndRanges(t *testing.T) {
	for revision, want := range map[string]string{"v1.2.3": "db/v1.2.3", "1.*": "db/1.*", "main": "main", "HEAD": "", "": ""} {
		remote := source{TargetRevision: revision, TagPrefix: "db/"}.gitRemote()
		if got := remote.TagPrefix + remote.Version; got != want {
			t.Errorf("%q asks for %q, want %q", revision, got, want)
		}
	}
}
