package manifest

import (
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"---\n# nothing\n---\nkind: A\n":                `{"kind":"A"}`,
		"kind: A\r\nb: [yes, 'yes', off, 1.0, 010]\r\n": `{"b":[true,"yes",false,1,8],"kind":"A"}`,
		"a: &a {b: 1}\nc: {<<: *a, d: 2026-01-01}":      `{"a":{"b":1},"c":{"b":1,"d":"2026-01-01"}}`,
		"kind: List\nitems: [{kind: A}, {kind: B}]":     `{"kind":"A"} {"kind":"B"}`,
		"kind: A\n---\n- b":                             `{"kind":"A"} the document is not a mapping`,
		"password: *hunter2":                            "unknown anchor referenced",
		"a: &a [*a]":                                    ErrTooLarge.Error(),
	} {
		manifests, err := Parse([]byte(text))
		var got []string
		for _, m := range manifests {
			got = append(got, string(m.JSON))
		}
		if err != nil {
			got = append(got, err.Message)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %s", text, got, want)
		}
	}
}

func TestText(t *testing.T) {
	for _, saved := range []string{"é", "\ufeffé", "\xff\xfe\xe9\x00"} {
		if got := string(tree.Text([]byte(saved))); got != "é" {
			t.Errorf("%q gives %q", saved, got)
		}
	}
}

func TestRedactAll(t *testing.T) {
	secrets, _ := Parse([]byte("{kind: Secret, data: {a: aHVudGVy}}\n---\n{kind: Secret, stringData: {a: hunter}}\n---\n{kind: Secret, stringData: {a: other}}"))
	got := RedactAll(secrets)
	if strings.Contains(string(got[0].JSON)+string(got[1].JSON), "aHVudGVy") || strings.Contains(string(got[1].JSON), "hunter") {
		t.Errorf("a value is left in %s or %s", got[0].JSON, got[1].JSON)
	}
	if got[0].SecretDigest != got[1].SecretDigest || got[1].Equal(got[2]) {
		t.Error("the digests should be equal exactly when the values are")
	}
}

func TestKeysCountOnlyInTheirExactCase(t *testing.T) {
	type spec struct {
		Prune bool `json:"prune"`
		Force bool `json:"force"`
	}
	manifests, _ := Parse([]byte("spec: {Prune: true, force: true}"))
	if got := Spec[spec](manifests[0]); got.Prune || !got.Force {
		t.Errorf("got %+v", got)
	}
}
