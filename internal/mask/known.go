package mask

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/internal/secret"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	// shortestTraced is the length below which a value would match by chance.
	shortestTraced = 4
	// shortestInWord is the length from which a value is also found within a longer word.
	shortestInWord = 8
)

// Masker masks credentials, and the copies of those that it has learned. The zero value knows
// of no copies. It is not safe for concurrent use.
type Masker struct {
	graphs []*repograph.Graph
	// known holds the values to trace by their first bytes.
	known map[string][]string
	// names holds the names of objects and clusters, and the words in them.
	names   map[string]bool
	learned map[*repograph.Manifest]bool
	// learnedValues holds each key and value of a Secret that has been learned. Most are in both revisions.
	learnedValues map[[2]string]bool
	// secrets holds the values of the Secrets that each owner renders.
	secrets map[*repograph.Owner][]string
	// secretFiles holds the files that go into a Secret whole.
	secretFiles map[string]bool
}

// New returns a masker that knows the values of every Secret in the graphs, and in the files behind them.
func New(graphs ...*repograph.Graph) *Masker {
	m := &Masker{
		graphs: graphs, known: map[string][]string{}, names: map[string]bool{},
		learned: map[*repograph.Manifest]bool{}, learnedValues: map[[2]string]bool{},
		secrets: map[*repograph.Owner][]string{}, secretFiles: map[string]bool{},
	}
	var secrets []*repograph.Object
	for _, graph := range graphs {
		for object := range graph.Objects() {
			m.addNames(object.ID.Cluster, object.ID.Namespace, object.ID.Name)
			if len(object.Manifest.SecretValues) > 0 && !object.Manifest.Encrypted {
				secrets = append(secrets, object)
			}
		}
	}
	for _, rendered := range secrets {
		m.learnSecret(rendered)
	}
	for _, graph := range graphs {
		if graph.WrittenSecrets != nil {
			m.learnWritten(graph.WrittenSecrets())
		}
	}
	for owner := range m.secrets {
		m.learnSettings(owner)
	}
	return m
}

func (m *Masker) addNames(names ...string) {
	for _, name := range names {
		if m.names[name] {
			continue
		}
		m.names[name] = true
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' || r == '/' || r == '.' }) {
			m.names[word] = true
		}
	}
}

// isName reports whether a value is the name of an object, which every report prints.
func (m *Masker) isName(value string) bool { return m.names[value] }

func (m *Masker) rendersSecret(owner *repograph.Owner) bool { return len(m.secrets[owner]) > 0 }

// addressKeys say what an Argo CD repository or cluster Secret is for. Applications repeat their values.
var addressKeys = wordSet("name url server project type namespaces")

func (m *Masker) learnSecret(rendered *repograph.Object) {
	registers := rendered.Manifest.Labels["argocd.argoproj.io/secret-type"] != ""
	for key, value := range rendered.Manifest.SecretValues {
		if registers && addressKeys[key] {
			continue
		}
		value = unknown.Display(value)
		m.secrets[rendered.Owner] = append(m.secrets[rendered.Owner], value)
		if !m.learned[rendered.Manifest] { // clusters share manifests
			m.learnValue(key, value)
		}
	}
	m.learned[rendered.Manifest] = true
}

// learnWritten is for the Secrets that no owner renders, such as one in a build that fails.
func (m *Masker) learnWritten(secrets []secret.Written) {
	for _, written := range secrets {
		if written.Line == 0 {
			m.secretFiles[written.Path] = true
		}
		for _, value := range written.Values {
			key, text := value.Key(), value.Plain()
			if m.learnedValues[[2]string{key, text}] || sops.IsCiphertext(text) {
				continue
			}
			sensitivity := SensitivityOf(key, text)
			if sensitivity == Credential || sensitivity == Private && !written.IsRough {
				m.learnValue(key, text)
			}
		}
	}
}

// learnValue traces a value of a Secret, and the parts of it that a message or a file may show by themselves.
func (m *Masker) learnValue(key, value string) {
	m.learnedValues[[2]string{key, value}] = true
	if classify(key) >= ambiguous || !plainWord.MatchString(value) {
		m.trace(value)
	}
	m.traceIn(value, false)
	isSeparator := func(r rune) bool { return strings.ContainsRune("${}", r) } // a password may read as a variable
	if strings.Contains(value, "\n") {
		isSeparator = func(r rune) bool { return r == '\n' }
	}
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		if part = strings.TrimSpace(part); looksRandom(part) && part != strings.ToUpper(part) && !strings.Contains(part, "_") {
			m.trace(part)
		}
	}
}

// Learn finds the credentials in an object, in the owners above it and in the ConfigMaps that those
// read, so that their copies are masked too. Call it for all objects before masking any of them.
func (m *Masker) Learn(object *repograph.Object) {
	if object == nil {
		return
	}
	m.learnManifest(object.Manifest)
	if object.Owns != nil {
		for _, source := range m.sourcesOf(object.Owns) {
			m.learnManifest(source.Manifest)
		}
	}
	if object.Owner != nil {
		m.Learn(object.Owner.Object)
	}
}

// sourcesOf returns the objects from which an owner takes values or variables.
func (m *Masker) sourcesOf(owner *repograph.Owner) []*repograph.Object {
	var sources []*repograph.Object
	for _, reference := range owner.References {
		if reference.Role != repograph.Values && reference.Role != repograph.Variables {
			continue
		}
		for _, graph := range m.graphs {
			sources = append(sources, graph.Copies(reference.Target)...)
		}
	}
	return sources
}

func (m *Masker) learnManifest(manifest *repograph.Manifest) {
	if m.learned[manifest] || manifest.Kind == repograph.CRD.Kind {
		return
	}
	m.learned[manifest] = true
	rewriteDocument(manifest, decode(manifest), func(at place, text string) string {
		if m.isCredential(at.class, text) {
			m.trace(text)
		}
		m.traceIn(text, at.patchesSecret)
		return text
	})
}

// learnSettings traces the variables, inputs and Helm values of an owner that became part of a value of its Secrets.
func (m *Masker) learnSettings(owner *repograph.Owner) {
	manifests := []*repograph.Manifest{owner.Object.Manifest}
	for _, source := range m.sourcesOf(owner) {
		manifests = append(manifests, source.Manifest)
	}
	for _, manifest := range manifests {
		rewriteDocument(manifest, decode(manifest), func(_ place, text string) string {
			for _, value := range settingsIn(text) {
				if slices.ContainsFunc(m.secrets[owner], func(whole string) bool { return isPartOf(value, whole) }) {
					m.trace(value)
				}
			}
			return text
		})
	}
}

// setting matches a line of YAML, TOML, INI or properties, up to its value.
var setting = regexp.MustCompile(`^[\s#-]*["']?[\w./-]+["']?(?::[ \t]+|[ \t]*=[ \t]*)(?:[&!]\S+[ \t]+)?`)

// settingsIn returns the values in a values file, or else the text itself.
func settingsIn(text string) []string {
	if !strings.Contains(text, "\n") {
		return []string{text}
	}
	var values []string
	for line := range strings.Lines(text) {
		if name := setting.FindString(line); name != "" {
			values = append(values, strings.Trim(line[len(name):], " \r\n\"'"))
		}
	}
	return values
}

// isPartOf reports whether a setting is a secret part of a Secret's value. Charts keep whole
// configuration files in Secrets, and most of what those hold is no credential.
func isPartOf(part, whole string) bool {
	if len(part) < shortestInWord || !strings.Contains(whole, part) {
		return false
	}
	if strings.Contains(strings.TrimSpace(whole), "\n") {
		return looksRandom(part)
	}
	return !plainWord.MatchString(part) && !objectName.MatchString(part)
}

func (m *Masker) traceIn(text string, patchesSecret bool) {
	for _, s := range m.findInFile(text, patchesSecret) {
		// A guess from loose text is not spread if it is a plain word.
		if value := text[s.start:s.end]; !plainWord.MatchString(value) {
			m.trace(value)
		}
	}
}

// trace has a value masked wherever it appears, also in base64, quoted or escaped for a URL.
func (m *Masker) trace(value string) {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	value = strings.TrimSpace(value)
	if len(value) < shortestTraced || !isLiteral(value) || commonWords[strings.ToLower(value)] || m.isName(value) {
		return
	}
	if strings.HasPrefix(value, "ENC[") {
		return // it is masked by its shape
	}
	escaped := strconv.Quote(value)
	for _, form := range []string{value, encoded, escaped[1 : len(escaped)-1], url.QueryEscape(value)} {
		prefix := form[:shortestTraced]
		if !slices.Contains(m.known[prefix], form) {
			m.known[prefix] = append(m.known[prefix], form)
		}
	}
}

func (m *Masker) findKnown(text string) []span {
	if len(m.known) == 0 {
		return nil
	}
	var spans []span
	for i := 0; i+shortestTraced <= len(text); i++ {
		for _, value := range m.known[text[i:i+shortestTraced]] {
			found := span{i, i + len(value)}
			if strings.HasPrefix(text[i:], value) && (len(value) >= shortestInWord || isWholeWord(text, found)) {
				spans = append(spans, found)
			}
		}
	}
	return spans
}

func isWholeWord(text string, s span) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	return !inWord(s.start-1) && !inWord(s.end)
}
