package mask

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// class is what a name says about its value.
type class int

const (
	// ordinary says nothing.
	ordinary class = iota
	// related mentions a credential and goes on, as tokenLifetime and PASSWORD_PROD do.
	related
	// ambiguous may hold a credential or the name of one, as secret and secretKey do.
	ambiguous
	// credential holds one, as password does.
	credential
)

// The patterns for names match their words in lower case, joined by spaces.
var (
	credentialName = regexp.MustCompile(`(password|passwd|passphrase|token|apikey)s?$|^(requirepass|masterauth)$|\b(db|key|store|root|admin|user|bind)(pass|pwd?)$` +
		`|\b(pass|pwd|pw|dsn|psk|authorization|dockerconfigjson|connection string|key base|password hash)$` +
		`|\b(api|access|account|app|auth|client|encryption|licen[cs]e|master|routing|session|shared|signing) keys?$` +
		`|\b(api|app|client|consumer|cookie|hmac|jwt|session|shared|signing) ?secret$`)
	ambiguousName = regexp.MustCompile(`(secret|credentials?|(secret|private|ssh) ?key)$`)
	relatedName   = regexp.MustCompile(`pass|pwd|token|secret|credential|\w ?key$|auth$|salt$`)
	// referenceName matches the names of settings that point at a credential or describe it.
	referenceName = regexp.MustCompile(`^(existing|use|automount|max|min|num)\b|\b(pull|tls|cert|ca|external) secrets?$|^proxy pass$` +
		`|\b(names?|namespace|refs?|file|path|dir|env|id|url|uri|type|class|store|(password|token) key)$`)
)

// hints are the parts of a name or a line without which no pattern for names matches.
var hints = []string{
	"pass", "pw", "token", "secret", "key", "credential", "dsn", "psk", "auth", "dockerconfig", "connection", "salt",
}

func hasHint(text string) bool {
	return containsAny(strings.ToLower(text), hints...)
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// words splits a name such as db.adminPassword or DB_PASSWORD_2 into words, and drops its digits.
func words(name string) string {
	var out strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(previous) {
			out.WriteByte(' ')
		}
		out.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func classify(name string) class {
	if !hasHint(name) {
		return ordinary
	}
	spaced := words(name)
	switch {
	case referenceName.MatchString(spaced):
		return ordinary
	case credentialName.MatchString(spaced):
		return credential
	case ambiguousName.MatchString(spaced) && name == strings.ToUpper(name):
		return credential // an environment variable holds the value itself
	case ambiguousName.MatchString(spaced):
		return ambiguous
	case relatedName.MatchString(spaced):
		return related
	}
	return ordinary
}

var (
	// indirection matches a value that only says where the credential is: a variable, a template,
	// an entry in a secret store or a file.
	indirection = regexp.MustCompile(`^(\$+\{[\w.:/-]+\}|\$\([^()]+\)|\$[A-Z_][A-Z0-9_]*|\$[a-z][\w-]*[.:][\w.:-]+` +
		`|\$?\{\{[^{}]*\}\}|<<[^<>]*>>|<path:[^<>]+>|\$__\w+\{[^{}]+\}|(vault:|op://|ref\+|os\.environ/)\S+` +
		`|(/[a-z._][a-z0-9._-]*){2,}|https?://[a-z0-9.:/-]+|\(masked[^()]*\)|\*+)$`)
	// defaulted matches a variable with a default, which is a value.
	defaulted = regexp.MustCompile(`^\$\{\w+:?[-=][^}]`)
	// quoted matches a string within a template, which may be a value too.
	quoted = regexp.MustCompile(`"[^"]*"`)
	// objectName matches words with separators, as in db-credentials, tls.key and API_TOKEN.
	objectName = regexp.MustCompile(`^[a-z]+\d?([-._/]([a-z]+\d?|[a-z]\d[a-z]|\d{1,3}|\$\{\w+\}))+$|^[A-Z]+(_[A-Z]+)+$`)
	// plainWord matches a single word or a small number.
	plainWord = regexp.MustCompile(`^([A-Z]?[a-z]{1,9}|[A-Z]{1,5}|[\d.]{1,5}[A-Za-z]{0,2})$`)
)

// switches are values that turn a setting on or off.
var switches = wordSet("true false yes no on off null none nil enabled disabled required optional ~ {} []")

// commonWords are too usual to be traced, even where one of them is somebody's password.
var commonWords = wordSet("password secret token admin root user username default postgres postgresql mysql " +
	"mariadb redis localhost example test redacted apikey key value credentials")

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// isLiteral reports whether a value could be a credential itself.
func isLiteral(value string) bool {
	value = strings.TrimSpace(value)
	if value == "" || switches[strings.ToLower(value)] {
		return false
	}
	if !indirection.MatchString(value) || defaulted.MatchString(value) {
		return true
	}
	return slices.ContainsFunc(quoted.FindAllString(value, -1), looksRandom)
}

// isCredential reports whether a value under a name of some class is to be masked.
func (m *Masker) isCredential(c class, value string) bool {
	switch {
	case c == ordinary || !isLiteral(value):
		return false
	case c == credential:
		return true
	case c == related:
		return looksRandom(value) && !m.isName(value)
	}
	return !objectName.MatchString(value) && !commonWords[strings.ToLower(value)] && !m.isName(value)
}

// looksRandom reports whether a value is one long word that mixes letters with digits.
func looksRandom(value string) bool {
	const shortest = 8
	return len(value) >= shortest && !strings.ContainsAny(value, " \n:.") && !objectName.MatchString(value) &&
		strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}
