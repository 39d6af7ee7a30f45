package refs

import "testing"

func TestMisspelt(t *testing.T) {
	for _, c := range []struct {
		name, candidate string
		want            bool
	}{
		{"db-credentialz", "db-credentials", true},
		{"dbcredentials", "db-credentials", true},
		{"web-tsl", "web-tls", true},
		{"shard-1", "shard-2", false},
		{"login-eu", "login-us", false},
		{"sonarr-secret", "radarr-secret", false},
	} {
		if got := Misspelt(c.name, []string{c.candidate}); (got == c.candidate) != c.want {
			t.Errorf("%s for %s: got %q", c.name, c.candidate, got)
		}
	}
}

func TestNamedAfter(t *testing.T) {
	for name, want := range map[string]bool{"wiki-db": true, "old.wiki_db.tls": true, "wiki-dbs": false, "db-wiki": false} {
		if got := NamedAfter(name, "wiki-db"); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
