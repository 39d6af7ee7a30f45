package mask

import (
	"regexp"
	"strings"
)

var (
	// setting matches the start of a line of YAML, TOML, INI or properties, up to its value.
	setting = regexp.MustCompile(`^([\s#-]*)["']?([\w./-]+)["']?(?::(?:[ \t]+|$)|[ \t]*=[ \t]*)(?:[&!]\S+(?:[ \t]+|$))?`)
	// flowSetting matches a key within a flow mapping or a quoted header, up to its value.
	flowSetting = regexp.MustCompile(`[{,"'][ \t]*([\w.-]+):[ \t]+`)
	// pair matches a name and the key of its value, as in a container's env or a JSON patch.
	pair = regexp.MustCompile(`\b(?:name|key|path)["']?:[ \t]*["']?([\w./~-]+)["']?[\s,]*["']?value["']?:[ \t]*`)
	// flowData matches the data of a Secret, or the value of a patch, up to its content.
	flowData   = regexp.MustCompile(`\b(data|stringData|value)["']?:[ \t]*`)
	secretKind = regexp.MustCompile(`\bkind["']?:[ \t]*["']?Secret\b`)
	separator  = regexp.MustCompile(`(?m)^[ \t]*---`)
	blockStart = regexp.MustCompile(`^[|>][-+\d]*$`)
	// shellAssignment matches NAME=value, after which a command may follow.
	shellAssignment = regexp.MustCompile(`^\s*[A-Z_][A-Z0-9_]*=`)
)

// findInFile finds the credentials in the text of a file, which may be a template or be broken,
// and so is not parsed. In a patch of a Secret, every value is one.
func (m *Masker) findInFile(text string, patchesSecret bool) []span {
	spans := findInline(text)
	if !patchesSecret && !hasHint(text) && !strings.Contains(text, "stringData") {
		return spans
	}
	start := 0
	for _, end := range append(separator.FindAllStringIndex(text, -1), []int{len(text)}) {
		document := text[start:end[0]]
		s := scanner{Masker: m, text: document, patchesSecret: patchesSecret}
		s.holdsSecret = patchesSecret || strings.Contains(document, "Secret") && secretKind.MatchString(document)
		spans = append(spans, shift(s.scan(), start)...)
		start = end[0]
	}
	return spans
}

// scanner reads one document line by line.
type scanner struct {
	*Masker
	text                       string
	holdsSecret, patchesSecret bool
	spans                      []span
}

func (s *scanner) scan() []span {
	offset := 0
	for line := range strings.Lines(s.text) {
		content := strings.TrimRight(line, " \t\r\n")
		if hasHint(content) {
			s.scanSettings(content, offset)
		}
		if containsAny(content, "data", "Data", "value") {
			s.scanData(content, offset)
		}
		offset += len(line)
	}
	if strings.Contains(s.text, "value") {
		for _, match := range pair.FindAllStringSubmatchIndex(s.text, -1) {
			s.addValue(classifyPair(s.text[match[2]:match[3]]), match[1])
		}
	}
	return s.spans
}

func (s *scanner) scanSettings(line string, offset int) {
	match := setting.FindStringSubmatchIndex(line)
	if match != nil && !shellAssignment.MatchString(line) {
		s.addValue(classify(line[match[4]:match[5]]), offset+match[1])
	}
	for _, match := range flowSetting.FindAllStringSubmatchIndex(line, -1) {
		s.addValue(classify(line[match[2]:match[3]]), offset+match[1])
	}
}

// scanData masks the values of a Secret, and leaves their keys where they are on lines of their own.
func (s *scanner) scanData(line string, offset int) {
	for _, match := range flowData.FindAllStringSubmatchIndex(line, -1) {
		key := line[match[2]:match[3]]
		if key == "data" && !s.holdsSecret || key == "value" && !s.patchesSecret {
			continue
		}
		rest := line[match[1]:]
		block := s.blockBelow(offset + match[0])
		if rest != "" && rest[0] != '#' && rest[0] != '&' {
			s.add(credential, span{offset + match[1], max(offset+len(line), block.end)})
			continue
		}
		s.scanEntries(block)
	}
}

func (s *scanner) scanEntries(block span) {
	offset := block.start
	for line := range strings.Lines(s.text[block.start:block.end]) {
		content := strings.TrimRight(line, " \t\r\n")
		match := setting.FindStringIndex(content)
		if match != nil {
			s.addValue(credential, offset+match[1])
		} else {
			s.add(credential, span{offset + indentOf(content), offset + len(content)})
		}
		offset += len(line)
	}
}

// addValue adds the value that starts at an offset, if its name makes it a credential.
func (s *scanner) addValue(c class, offset int) {
	if c == ordinary {
		return
	}
	lineStart := strings.LastIndexByte(s.text[:offset], '\n') + 1
	before := s.text[lineStart:offset]
	rest, _, _ := strings.Cut(s.text[offset:], "\n")
	rest, _, _ = strings.Cut(rest, " #")
	rest = strings.TrimRight(rest, " \t\r")
	switch {
	case blockStart.MatchString(rest):
		s.add(c, s.blockBelow(lineStart+len(before)-len(strings.TrimLeft(before, " \t-"))))
	case rest == "" || rest[0] == '{' && !strings.HasPrefix(rest, "{{"):
		// A mapping has names of its own.
	case rest[0] == '"' || rest[0] == '\'':
		s.add(c, valueAt(s.text, offset))
	case strings.ContainsAny(before, "{,") || strings.Count(before, `"`)%2+strings.Count(before, "'")%2 > 0:
		s.add(c, span{offset, offset + flowValueLength(rest)})
	default:
		s.add(c, span{offset, offset + len(rest)})
	}
}

// flowValueLength returns the length of a value without quotes within a flow mapping or a quoted header.
func flowValueLength(text string) int {
	depth := 0
	for i, r := range text {
		switch {
		case r == '{':
			depth++
		case depth > 0 && r == '}':
			depth--
		case depth == 0 && strings.ContainsRune(`,}"'`, r):
			return len(strings.TrimRight(text[:i], " "))
		}
	}
	return len(text)
}

func (s *scanner) add(c class, value span) {
	if s.isCredential(c, s.text[value.start:value.end]) {
		s.spans = append(s.spans, value)
	}
}

// blockBelow returns the lines that are indented further than the key at an offset.
func (s *scanner) blockBelow(key int) span {
	column := key - strings.LastIndexByte(s.text[:key], '\n') - 1
	_, below, _ := strings.Cut(s.text[key:], "\n")
	offset := len(s.text) - len(below)
	var block span
	for line := range strings.Lines(below) {
		content := strings.TrimRight(line, " \t\r\n")
		indent := indentOf(content)
		isDirective := strings.HasPrefix(content[indent:], "{{") || strings.HasPrefix(content[indent:], "<<")
		if content != "" && indent <= column && !isDirective {
			break
		}
		if content != "" && indent > column {
			if block.end == 0 {
				block.start = offset + indent
			}
			block.end = offset + len(content)
		}
		offset += len(line)
	}
	return block
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// classifyPair classifies the name in a name and value pair, which may be the path of a JSON patch.
func classifyPair(name string) class {
	if strings.HasPrefix(name, "/stringData") {
		return credential
	}
	return classify(name)
}
