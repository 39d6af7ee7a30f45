package secret

import (
	"maps"
	"strings"
	"testing"
)

func TestIs(t *testing.T) {
	t.Parallel()
	type mapping = map[string]string
	for name, test := range map[string]struct {
		entries mapping
		want    bool
	}{
		"a Secret":            {mapping{"apiVersion": "v1", "kind": "Secret", "data": ""}, true},
		"in lower case":       {mapping{"kind": "secret", "metadata": ""}, true},
		"two letters swapped": {mapping{"Kind": "Secert", "metadata": ""}, true},
		"with no kind":        {mapping{"stringdata": ""}, true},
		"a reference":         {mapping{"kind": "Secret", "name": "login"}, false},
		"an operator's kind":  {mapping{"apiVersion": "store.example.com/v1", "kind": "Secret", "metadata": ""}, false},
		"a Service":           {mapping{"apiVersion": "v1", "kind": "Service", "metadata": ""}, false},
	} {
		if got := Is(maps.All(test.entries)); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestIsValue(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]bool{
		"data a": true, "stringdata a": true, "a": true, "metadata data a": true, "metadata annotations " + LastApplied: true,
		"": false, "type": false, "metadata": false, "metadata name": false, "metadata labels app": false, "sops mac": false,
	} {
		if got := IsValue(strings.Fields(keys)); got != want {
			t.Errorf("%q: got %t", keys, got)
		}
	}
}
