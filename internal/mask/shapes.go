package mask

import (
	"regexp"
	"strings"
)

// shape is a way in which a credential is written within running text. The groups of the pattern are masked.
type shape struct {
	// signs are checked first, since the patterns are slow. The text must hold one of them.
	signs   []string
	pattern *regexp.Regexp
}

func newShape(signs, pattern string) shape {
	return shape{strings.Fields(signs), regexp.MustCompile(pattern)}
}

// shellWord matches an argument of a command, and captures it without its quotes.
const shellWord = `(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'` + "`" + `]+))`

var shapes = []shape{
	// The password in a URL. A port and a path before the @ make it an image's digest instead.
	newShape("@", `://[^\s/:@"']*:((?:[^\s/"']+|\d*[^\s\d/"'][^\s"',@]*))@`),
	// A token in place of the user.
	newShape("@", `https?://(?:([^\s/:@"']+)(?::|:x-oauth-basic)?|([^\s/:@"']{20,}):[^\s/@]+)@`),
	newShape("@tcp(", `\w:([^\s"']+)@tcp\(`),
	newShape("? &", `(?i)[?&](?:sig|signature|key|code|auth|jwt|x-amz-signature|x-goog-signature)=([^\s&"'#]+)`),
	newShape("hooks", `(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`),
	newShape("--from-literal", `--from-literal[= ]+(?:"[^=\s]+=([^"\n]*)"|'[^=\s]+=([^'\n]*)'|[^=\s]+=`+shellWord+`)`),
	newShape("curl", `curl\b[^\n|;]*\s(?:-u|--user)[= ]*["']?[^\s:"']*:([^\s"']+)`),
	newShape("login", `\b(?:docker|podman|registry|argocd|oc) login\b[^\n|;]*\s-p[= ]*`+shellWord),
	newShape("Bearer", `\bBearer ([\w.~+/=-]*[\dA-Z_.-][\w.~+/=-]{5,})`),
	newShape("IDENTIFIED identified", `(?i)\bidentified (?:with \w+ )?by `+shellWord),
	newShape("mysql mariadb", `\b(?:mysql|mariadb)[\w-]*\b[^\n|;]*\s-p`+shellWord),
	newShape("sshpass redis-cli", `\b(?:sshpass -p *|redis-cli\b[^\n|;]*\s-a )`+shellWord),
	newShape("eyJ", `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
	newShape("PRIVATE", `(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(.*?)\s*(?:-----END|$)`),
	newShape("$2", `(\$2[aby]\$\d\d\$[./\w]{20,})`),
	newShape("ENC[", `(ENC\[AES256_GCM,[^\]]*\])`),
	newShape("ghp_ gho_ ghs_ ghu_ github_pat_ glpat- xox AKIA AGE-SECRET",
		`\b(gh[posu]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abpr]-[\w-]{20,}|AKIA[A-Z0-9]{16}|AGE-SECRET-KEY-\w+)`),
}

// findShapes finds the credentials that can be told by how they are written.
func findShapes(text string) []span {
	var spans []span
	for _, s := range shapes {
		if !containsAny(text, s.signs...) {
			continue
		}
		for _, match := range s.pattern.FindAllStringSubmatchIndex(text, -1) {
			if found := firstGroup(match); isLiteral(text[found.start:found.end]) {
				spans = append(spans, found)
			}
		}
	}
	return spans
}

// firstGroup returns the first group that took part in a match.
func firstGroup(match []int) span {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return span{match[i], match[i+1]}
		}
	}
	return span{}
}
