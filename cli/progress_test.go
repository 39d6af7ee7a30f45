package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongRenderShowsItsBuilds(t *testing.T) {
	for took, want := range map[time.Duration]string{
		900 * time.Millisecond:  "",
		1100 * time.Millisecond: clearLine + "rendering: 7 builds so far" + clearLine,
	} {
		synctest.Test(t, func(t *testing.T) {
			var terminal strings.Builder
			finish := countBuilds(&terminal, time.Second, func() int64 { return 7 })
			time.Sleep(took)
			finish()
			if got := terminal.String(); got != want {
				t.Errorf("after %v: got %q, want %q", took, got, want)
			}
		})
	}
}
