package suggest

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"PreSync", "PostSync", "Sync", "unsafe-move", "stale-path", "db", "app-b", "app-a", "größe"}
	for word, want := range map[string]string{
		"presync":     "PreSync",
		"Pre-Sync":    "PreSync",
		"Snyc":        "Sync",
		"unsave_move": "unsafe-move",
		"app-c":       "app-a",
		"grösse":      "",
		"gröse":       "größe",
		"Sync":        "",
		"dc":          "",
		"stale-name":  "",
		"":            "",
	} {
		if got := Nearest(word, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
