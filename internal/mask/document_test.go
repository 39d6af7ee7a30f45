package mask

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func objectOf(t *testing.T, text string) *repograph.Object {
	t.Helper()
	manifests, err := manifest.Parse([]byte(strings.ReplaceAll(text, "MARKER", marker)))
	if err != nil {
		t.Fatal(err)
	}
	return &repograph.Object{Manifest: manifest.RedactAll(manifests)[0]}
}

func TestDocument(t *testing.T) {
	t.Parallel()
	for text, isHidden := range map[string]bool{
		"{kind: Secret, stringdata: {a: MARKER}}":                             true,
		"{kind: Secret, metadata: {name: a, data: {a: MARKER}}}":              true,
		"{kind: secrets, stringData: [MARKER]}":                               true,
		"{kind: ConfigMap, stringData: {a: MARKER}}":                          true,
		"{kind: ConfigMap, data: {db.password: MARKER}}":                      true,
		"{kind: Set, resources: [{kind: Secret, metadata: {}, a: MARKER}]}":   true,
		"{kind: Pod, env: [{name: DB_PASSWORD, value: MARKER}]}":              true,
		"{kind: Pod, args: [--token, MARKER]}":                                true,
		"{kind: Secret, metadata: {name: a, labels: {a: MARKER}}}":            false,
		"{kind: ConfigMap, data: {build: MARKER}}":                            false,
		"{kind: Pod, volumes: [{secret: {secretName: MARKER}}]}":              false,
		"{kind: HelmRelease, valuesFrom: [{kind: Secret, name: MARKER}]}":     false,
		"{apiVersion: store.example.com/v1, kind: Secret, spec: {a: MARKER}}": false,
	} {
		if got := fmt.Sprint(new(Masker).Document(objectOf(t, text))); strings.Contains(got, marker) == isHidden {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestAChangedValueShowsAsChanged(t *testing.T) {
	t.Parallel()
	tagged := func(value string) string {
		return fmt.Sprint(new(Masker).Tagged(objectOf(t, "{kind: Secret, stringData: {a: "+value+"}}"))["stringData"])
	}
	for value, want := range map[string]string{"old": "map[a:(masked)]", "new": "map[a:(masked, changed)]"} {
		if got := Untag(tagged(value), Tags(tagged("old"))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
