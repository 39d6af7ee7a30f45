package unknown

import (
	"strconv"
	"strings"
	"testing"
)

func TestOnlyATokenIsUnknown(t *testing.T) {
	for _, text := range []string{"${HOME}", "{{ .name }}", "<password>", "ENC[AES256_GCM,data:x]", Escape(New("HOME"))} {
		if Has(text) || Display(text) != text {
			t.Errorf("%q is taken for unknown", text)
		}
	}
}

func TestATokenSurvivesATemplate(t *testing.T) {
	domain := New("PUBLIC_DOMAIN")
	for _, text := range []string{strings.ToLower(domain), strings.ReplaceAll(domain, "_", "-"), strconv.Quote(domain), domain[:9]} {
		if !Has(text) || Has(Display(text)) {
			t.Errorf("%q is displayed as %q", text, Display(text))
		}
	}
}

func TestDisplay(t *testing.T) {
	for name, want := range map[string]string{"A": "x-${A}", "path:kv/db#user | base64": "x-${path:kv/db#user | base64}", `a"b`: "x-${a%22b}", closing: "x-${~70~}"} {
		if got := Display("x-" + New(name)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMayEqual(t *testing.T) {
	x, y := New("X"), New("Y")
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"web", "web", true}, {"${X}", "${Y}", false}, {x, "anything", true}, {x, y, true},
		{"web-" + x, "web-eu", true}, {"web-" + x, "web", false}, {"a" + x + "a", "a", false}, {x + "-db-" + y, "eu-db-1", true},
		{x + "-a", x + "-b", false}, {x + "-a", y + "-a", true}, {"a." + x, "b." + x, false}, {x + y, x, true}, {x + "s", x, false},
	} {
		if MayEqual(test.a, test.b) != test.want || MayEqual(test.b, test.a) != test.want {
			t.Errorf("%s and %s: want %t", Display(test.a), Display(test.b), test.want)
		}
	}
}
