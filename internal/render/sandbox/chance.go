package sandbox

import (
	"encoding/base64"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// certificate has the fields that sprig's certificates have.
type certificate struct{ Cert, Key string }

// repeatableFunctions replaces every function whose result differs from run to run. A result depends on
// the arguments alone, so that adding a call to a template changes no other call's result.
func (s *Sandbox) repeatableFunctions() template.FuncMap {
	random := func(alphabet string) func(int) string {
		return func(count int) string {
			s.reserve(count, 1)
			pattern := pick(s, alphabet, alphabet[1:]+alphabet[:1])
			return strings.Repeat(pattern, max(count, 0)/len(pattern)+1)[:max(count, 0)]
		}
	}
	block := func(kind string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(random("stand-in")(48))}))
	}
	issue := func(...any) certificate { return certificate{block("CERTIFICATE"), block("PRIVATE KEY")} }
	hash := func(password string) string { return "$2a$10$" + tree.Digest([]byte(password)) + random("salt")(21) }
	functions := template.FuncMap{
		"randAlphaNum": random("r4nd0m"),
		"randAlpha":    random("random"),
		"randAscii":    random("r4nd0m"),
		"randNumeric":  random("1234567"),
		"randBytes":    func(count int) string { return base64.StdEncoding.EncodeToString([]byte(random("random")(count))) },
		"randInt":      func(low, high int) int { return pick(s, low, high-1) },
		"uuidv4": func() string {
			return pick(s, "1a2b3c4d-1a2b-41a2-81a2-1a2b3c4d5e6f", "f6e5d4c3-f6e5-4f6e-9f6e-f6e5d4c3b2a1")
		},
		"shuffle":       func(text string) string { return pick(s, text, text[len(text)/2:]+text[:len(text)/2]) },
		"now":           func() time.Time { return pick(s, time.Unix(1_700_000_000, 0), time.Unix(1_811_111_111, 1)).UTC() },
		"ago":           func(any) string { return pick(s, "1h0m0s", "2h1m1s") },
		"bcrypt":        hash,
		"htpasswd":      func(user, password string) string { return user + ":" + hash(password) },
		"encryptAES":    func(_, plain string) string { return hash(plain) },
		"genPrivateKey": func(string) string { return block("PRIVATE KEY") },
		"buildCustomCert": func(cert, key string) certificate {
			decode := func(text string) string { data, _ := base64.StdEncoding.DecodeString(text); return string(data) }
			return certificate{decode(cert), decode(key)}
		},
		// Sprig gives these in the random order of a map.
		"keys": func(dicts ...map[string]any) []string {
			keys := []string{}
			for _, dict := range dicts {
				keys = append(keys, slices.Sorted(maps.Keys(dict))...)
			}
			return keys
		},
		"values": func(dict map[string]any) []any {
			values := []any{}
			for _, key := range slices.Sorted(maps.Keys(dict)) {
				values = append(values, dict[key])
			}
			return values
		},
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		functions[name], functions[name+"WithKey"] = issue, issue
	}
	return functions
}

// pick stands in for chance: it gives one value in the first run and another in the later one.
func pick[T any](s *Sandbox, first, later T) T {
	s.UsedRandomOrTime = true
	if s.IsSecondRun {
		return later
	}
	return first
}
