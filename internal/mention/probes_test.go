package mention

import "testing"

func TestACommandThatOnlyAsksNeedsNothing(t *testing.T) {
	check(t, []example{
		script("both answers go on", "if kubectl get ks old-db; then echo yes; else echo no; fi", "1 old-db"),
		script("or something else", "flux get ks old-db || echo gone\nkubectl get ks old-db | grep True || true", "1 old-db, 2 old-db"),
		script("for its status alone", "kubectl get ks old-db >/dev/null && flux resume ks old-db", "1 old-db, 1 old-db"),
		script("in a function", "has() { kubectl get ks $1; }\nif has old-db; then echo; fi", "2 old-db"),
		script("a guarded command", "if kubectl get ks old-db; then\n  flux resume ks old-db\nfi\nflux suspend ks old-db", "1 old-db, 2 old-db, 4 old-db!"),
		script("an early end", "if ! kubectl get ks old-db; then exit 0; fi\nflux resume ks old-db", "1 old-db, 2 old-db"),
		script("an early end after or", "kubectl get ks old-db || exit 0\nflux resume ks old-db", "1 old-db, 2 old-db"),
		script("it waits until it is gone", "while kubectl get ks old-db; do sleep 1; done", "1 old-db"),
		script("it must be gone", "if kubectl get ks old-db; then exit 1; fi", "1 old-db"),

		script("it fails without it", "if ! kubectl get ks old-db; then exit 1; fi\nkubectl get ks old-db || die no", "1 old-db!, 2 old-db!"),
		script("a function fails without it", "f() { kubectl get ks old-db || { echo no; return 1; }; }", "1 old-db!"),
		script("it waits for it", "until kubectl get ks old-db; do sleep 1; done\nwhile ! flux get ks old-db; do sleep 1; done", "1 old-db!, 2 old-db!"),
		script("it uses the answer", "kubectl get ks old-db -o yaml && echo done", "1 old-db!"),
		script("it goes on regardless", "kubectl get ks old-db || echo gone\nflux resume ks old-db", "1 old-db, 2 old-db!"),
	})
}
