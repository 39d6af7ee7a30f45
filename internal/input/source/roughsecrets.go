package source

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/secret"
)

// roughSecrets finds the Secrets in a text that is no valid YAML. Each document that parses by itself is read as usual.
// In one that does not, and has a sign of a Secret, every line is taken to hold a value.
func roughSecrets(text string, isPatch bool) []secret.Written {
	var found []secret.Written
	lines := strings.Split(text, "\n")
	for start, end := range Documents(lines) {
		document := strings.Join(lines[start:end], "\n")
		if !isPatch && !mayHoldSecret(document) {
			continue
		}
		nodes, err := manifest.Nodes([]byte(document))
		if err != nil {
			found = append(found, secret.Written{Line: start + 1, LastLine: end, Values: roughValues(lines, start, end), IsRough: true})
			continue
		}
		for _, node := range nodes {
			moveDown(node, start)
		}
		found = append(found, findSecrets(text, nodes, isPatch, 1)...)
	}
	return found
}

// roughEntry matches a line up to its value, and captures its key if it has one.
var roughEntry = regexp.MustCompile(`^[\s-]*(?:["']?([\w./-]+)["']?(?::(?:\s+|$)|=))?`)

func roughValues(lines []string, start, end int) (values []secret.Value) {
	for i := start; i < end; i++ {
		line := strings.TrimRight(lines[i], " \t\r")
		entry := roughEntry.FindStringSubmatch(line)
		key, text := entry[1], line[len(entry[0]):]
		isHeader := !secret.IsValue([]string{key}) || key == "name" || key == "namespace"
		if text != "" && !isHeader {
			column := utf8.RuneCountInString(entry[0]) + 1
			values = append(values, secret.Value{Keys: []string{key}, Text: strings.Trim(text, `"'`), Line: i + 1, Column: column, LastLine: i + 1})
		}
	}
	return values
}
