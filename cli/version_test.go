package cli

import (
	"runtime/debug"
	"testing"
)

func TestCommitOf(t *testing.T) {
	const full = "0123456789abcdef0123456789abcdef01234567"
	clean := []debug.BuildSetting{{Key: "vcs.revision", Value: full}, {Key: "vcs.modified", Value: "false"}}
	dirty := []debug.BuildSetting{{Key: "vcs.revision", Value: full}, {Key: "vcs.modified", Value: "true"}}
	for _, test := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v0.2.0", clean, full},
		{"v0.2.1-0.20260101000000-0123456789ab", clean, full},
		{"v0.2.0+dirty", dirty, full + ", modified"},
		{"v0.2.1-0.20260101000000-0123456789ab", nil, full[:12]},
		{"v0.2.0", nil, ""},
	} {
		if got := commitOf(&debug.BuildInfo{Main: debug.Module{Version: test.version}, Settings: test.settings}); got != test.want {
			t.Errorf("%s: got %q, want %q", test.version, got, test.want)
		}
	}
}
