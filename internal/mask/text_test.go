package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const marker = "Zq81xHIDDENk2"

func maskFile(text string) string {
	return replace(text, new(Masker).findInFile(text, false), hide)
}

// hiding holds texts in which MARKER is a credential, or the end of one.
var hiding = []string{
	"password: MARKER", "password: &shared MARKER", "password: two words MARKER", `"password": "a\"MARKER"`, "password: 'it''s MARKER'",
	"password:\n  MARKER", "password: >-\n  a: MARKER", "tokens:\n- one\n- MARKER", "tokens = [\n  'MARKER',\n]", `tokens: ["a", "MARKER"]`,
	"DB_PASSWORD=ab&MARKER", "DB_PASSWORD=-MARKER", "export DB_PASSWORD=a b;MARKER", "PASSWORD ?= MARKER", "password := `MARKER`",
	"run DB_PASSWORD=a,MARKER serve", `- "DB_PASSWORD=a MARKER"`, "Server=db;User=app;Password=MARKER;Size=1", "${PASSWORD:-MARKER}",
	"<password>MARKER</password>", "<password type=\"plain\">\n  MARKER\n</password>", "<password><![CDATA[MARKER]]></password>",
	`<property name="db.password" value="MARKER"/>`, "<name>db.password</name>\n<value>MARKER</value>",
	`db = { user = "a", password = "MARKER" }`, "db: {user: a, password: MARKER}", `{\"token\":\"MARKER\"}`, "password = \"\"\"\nMARKER\n\"\"\"",
	"requirepass MARKER", "machine a login b password MARKER", "# the password is MARKER.", "auth_pass MARKER;", "bindpw MARKER",
	"CREATE USER app WITH PASSWORD 'MARKER';", "CREATE USER app IDENTIFIED BY 'MARKER';", "mysql -u root -pMARKER shop",
	"define('DB_PASSWORD', 'MARKER');", "$config['password'] = 'MARKER';", ":password => 'MARKER'", `setPassword("MARKER")`,
	`["login", "--password", "MARKER"]`, `password = getenv("PASSWORD") or "MARKER"`,
	"login --password MARKER --user a", "login --password \\\n  MARKER", "curl -H 'Authorization: Basic MARKER' example.com",
	"- name: DB_PASSWORD\n  value: MARKER", "- {name: API_TOKEN, value: MARKER}", "postgres://app:MARKER@db/app",
	"kind: Secret\nmetadata: {name: a}\ndata:\n  a: MARKER", "kind: secret\nmetadata:\n  name: a\n  data: {a: MARKER}",
	"kind: Secret\nstringData:\n  a: |\n    first\n    MARKER", "kind: Secret\ndata:\n\ta: MARKER", "x: &a MARKER\ny: {stringData: {a: *a}}",
	"- {op: add, path: /stringData/a, value: MARKER}", "secretGenerator:\n- name: a\n  literals: [a=MARKER]",
	"patch: '[{op: add, path: /data/a, value: MARKER}]'\ntarget: {kind: Secret}",
	"{{ if .Values.on }}\nkind: Secret\ndata:\n  a: {{ \"MARKER\" | b64enc }}\n{{ end }}",
}

func TestWhatFollowsATellingWordIsHidden(t *testing.T) {
	t.Parallel()
	for _, text := range hiding {
		text = strings.ReplaceAll(text, "MARKER", marker)
		for _, saved := range []string{text, strings.ReplaceAll(text+"\n", "\n", "\r\n"), "# größe\n" + text + "\n"} {
			if got := maskFile(saved); strings.Contains(got, "HIDDEN") {
				t.Errorf("%q gives %q", saved, got)
			}
		}
	}
}

func TestReferencesAndProseStayReadable(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"secretName: db-login", "existingSecret: db-login", "secret: db-login", "secret:\n  secretName: login", "passwordFile: /run/login",
		"password: ${DB_PASSWORD}", "password: {{ .Values.password }}", `PGPASSWORD="$PASSWORD" psql shop`, "PGPASSWORD=$PASSWORD psql shop",
		"valuesFrom:\n- kind: Secret\n  name: shop-values", "secretKeyRef: {name: login, key: password}", "automountServiceAccountToken: false",
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: login, key: password}", "kubectl get secret db-login -n shop",
		`{"a":"db-password","url":"x"}`, "'db_pass' => getenv('DB_PASS'),", "proxy_pass http://$host/a;",
		"Enter your password to go on.", "login --password-stdin --user a", "use <password> from the vault", "topologyKey: kubernetes.io/hostname",
	} {
		if got := maskFile(text); got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestOnlyTheValueIsHidden(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"db: {password: abc, size: 1}":        "db: {password: (masked), size: 1}",
		"db: {size: 1, password: abc}":        "db: {size: 1, password: (masked)}",
		"password: abc # rotated\nsize: 1":    "password: (masked) # rotated\nsize: 1",
		"- password: |\n    abc\n  size: 1":   "- password: |\n    (masked)\n  size: 1",
		"serve --token=abc --size 1":          "serve --token=(masked) --size 1",
		"<a><password>abc</password><b/></a>": "<a><password>(masked)</password><b/></a>",
	} {
		if got := maskFile(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestMessage(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Secret db/login has no key password: add it": "Secret db/login has no key password: add it",
		`can't read {"password":"abc"} in a.json`:     `can't read {"password":"(masked)"} in a.json`,
		"get https://example.com/?token=a&b failed":   "get https://example.com/?token=(masked) failed",
	} {
		if got := Message(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextCanBeMasked(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	piece := func() string {
		text := hiding[random.IntN(len(hiding))]
		start := random.IntN(len(text)) * random.IntN(2)
		return text[start:start+random.IntN(len(text)-start+1)] + []string{"", " ", "\n", "\r", "\u2028"}[random.IntN(5)]
	}
	for range 5000 {
		text := piece() + piece() + piece()
		for _, s := range append(new(Masker).findInFile(text, random.IntN(4) == 0), new(Masker).findInText(text, sentence)...) {
			if s.start < 0 || s.end > len(text) {
				t.Fatalf("%q gives the span %v", text, s)
			}
		}
	}
}
