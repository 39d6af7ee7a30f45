package refs

import (
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

const shop = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {mail: allowed}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast, unused: x}}
---
{apiVersion: v1, kind: Secret, metadata: {name: smtp, namespace: mail, annotations: {kubed.appscode.com/sync: mail=allowed}}}
---
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - image: web:1
      envFrom: [{secretRef: {name: db-app}}, {secretRef: {name: smtp}}, {secretRef: {name: by-hand}}]
      env: [{valueFrom: {configMapKeyRef: {name: settings, key: mode}}}]
`

func TestAChangeFindsTheUsesThatItBreaks(t *testing.T) {
	for name, c := range map[string]struct{ from, to, broken string }{
		"another image":            {"web:1", "web:2", ""},
		"an unused key goes":       {", unused: x", "", ""},
		"a used key goes":          {"mode: fast, ", "", "settings"},
		"another key is used":      {"key: mode", "key: speed", "settings"},
		"the maker is renamed":     {"{name: db}", "{name: pg}", "db-app"},
		"the copies stop":          {"kubed.appscode.com/sync", "note", "smtp"},
		"the namespace opts out":   {"mail: allowed", "mail: denied", "by-hand smtp"},
		"a new name has no source": {"by-hand", "by-foot", "by-foot"},
	} {
		change := NewChange(&repograph.Change{Base: graphOf(t, shop), Head: graphOf(t, strings.Replace(shop, c.from, c.to, 1))})
		var broken []string
		for _, use := range change.AffectedUses() {
			if use.Form != Placement && !change.Head.Satisfies(use) {
				broken = append(broken, use.Target.Name)
			}
		}
		if slices.Sort(broken); strings.Join(broken, " ") != c.broken {
			t.Errorf("%s: got %q, want %q", name, broken, c.broken)
		}
	}
}

func TestMadeOutsideGit(t *testing.T) {
	change := NewChange(&repograph.Change{Base: graphOf(t, shop), Head: graphOf(t, shop)})
	for id, want := range map[string]bool{
		"Secret/shop/by-hand": true, "Secret/shop/db-app": false, "Secret/shop/unused": false, "Namespace/mail": true, "Namespace/shop": false,
	} {
		if got := change.MadeOutsideGit(parseID(id)); got != want {
			t.Errorf("%s: got %v", id, got)
		}
	}
}

// After some searches the index builds a table, which must give the same answers.
func TestUsersDoNotDependOnEarlierQuestions(t *testing.T) {
	index := NewIndex(graphOf(t, shop))
	for range 2 * maxSearches {
		if got := index.Users(parseID("Secret/shop/smtp")); len(got) != 1 || got[0].By.ID.Name != "web" {
			t.Fatalf("got %v", got)
		}
	}
}
