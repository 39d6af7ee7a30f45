package helm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestUnusedValues(t *testing.T) {
	view := viewOf(files{
		"app/values.yaml":      "old: 1\nsize: 1\n",
		"app/templates/a.yaml": configMap("a") + "data: {size: '{{ .Values.size }}', flag: '{{ if .Values.flag }}on{{ end }}'}\n",
	}, nil)
	values := Values{"flag": Values{"any": true}, "typo": Values{"a": 1.0, "b": ""}, "x-notes": "text", "blank": Values{}}
	var got []string
	for _, value := range UnusedValues(view, "app", Release{Name: "app", Values: values}) {
		got = append(got, fmt.Sprint(value.Key, " ", value.Value, " ", value.File))
	}
	// No template reads flag.any, but the output is another without it.
	if diff := cmp.Diff([]string{"old old app/values.yaml", "typo typo.a "}, got); diff != "" {
		t.Error(diff)
	}
}

func TestVaryingFields(t *testing.T) {
	for _, call := range []string{
		"randAlphaNum 1", "randAlpha 8", "randAscii 8", "randNumeric 8", "randBytes 8", "randInt 0 9", "uuidv4", `shuffle "abcd"`,
		"now | unixEpoch", `bcrypt "a"`, `htpasswd "a" "b"`, `encryptAES "a" "b"`, `genPrivateKey "rsa"`, `(genCA "a" 1).Cert`,
		`(genSelfSignedCert "a" nil nil 1).Key`, `(genSignedCert "a" nil nil 1 (genCA "a" 1)).Cert`,
		`(lookup "v1" "Secret" "a" "b").data | default (randAlphaNum 8)`,
	} {
		view := viewOf(files{"app/templates/a.yaml": configMap("a") + "data: {fixed: a, made: '{{ " + call + " | toString | b64enc }}'}\n"}, nil)
		if diff := cmp.Diff([]repograph.Path{"data.made"}, Render(view, "app", Release{Name: "app"}).Manifests[0].Varying); diff != "" {
			t.Errorf("%s: %s", call, diff)
		}
		if varying := Render(view, "app", Release{Name: "app", Installed: true}).Manifests[0].Varying; varying != nil {
			t.Errorf("%s: got %v where Helm installs it", call, varying)
		}
	}
}

func TestGeneratedKeyIsNotNamed(t *testing.T) {
	view := viewOf(files{"app/templates/a.yaml": configMap("a") + "data: {'{{ randAlpha 8 }}': a}\n"}, nil)
	if diff := cmp.Diff([]repograph.Path{"data"}, Render(view, "app", Release{Name: "app"}).Manifests[0].Varying); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkUnusedValues shows that the time does not grow with the number of unused keys.
func BenchmarkUnusedValues(b *testing.B) {
	chart := files{}
	for i := range 50 {
		chart[fmt.Sprintf("app/templates/%d.yaml", i)] = configMap(fmt.Sprint("a", i)) + strings.Repeat("# {{ .Values.size | default 1 }}\n", 50)
	}
	view := viewOf(chart, nil)
	for _, count := range []int{0, 1, 100} {
		values := Values{}
		for i := range count {
			values[fmt.Sprint("key", i)] = true
		}
		b.Run(fmt.Sprint(count, "-keys"), func(b *testing.B) {
			for b.Loop() {
				if got := len(UnusedValues(view, "app", Release{Name: "app", Values: values})); got != count {
					b.Fatalf("got %d", got)
				}
			}
		})
	}
}
