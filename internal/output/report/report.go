// Package report writes a result or a plan for people and for other programs.
// Whatever came from the repository stays text in every format.
package report

import (
	"cmp"
	"fmt"
	"io"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

// Format is a way to write a report, spelt as on the command line.
type Format string

// The formats. GitHub is workflow commands, and GitLab a Code Quality report.
const (
	Text     Format = "text"
	JSON     Format = "json"
	SARIF    Format = "sarif"
	Markdown Format = "markdown"
	GitHub   Format = "github"
	GitLab   Format = "gitlab"
)

// Options adjust a report.
type Options struct {
	// Color lets the text format use terminal colours.
	Color bool
	// EveryNote stops the text format from folding the notes of one rule into a line.
	EveryNote bool
	// Version is the program's, for SARIF.
	Version string
	// Plan, when set, tells the headline what changes, and is folded into the Markdown format as a diff.
	Plan *Plan
	// MaxSize is the size in bytes within which the Markdown format stays. Zero fits a comment on any forge.
	MaxSize int
	// HeadURL and BaseURL make links of the paths in the Markdown format. A path is appended to them.
	HeadURL, BaseURL string
}

func (o Options) room() int { return cmp.Or(o.MaxSize, maxMarkdown) }

var writers = map[Format]func(io.Writer, *check.Result, Options) error{
	Text: writeText, JSON: writeJSON, SARIF: writeSARIF, Markdown: writeMarkdown, GitHub: writeGitHub, GitLab: writeGitLab,
}

// ParseFormat reads a format's name.
func ParseFormat(name string) (Format, error) {
	if writers[Format(name)] == nil {
		return "", fmt.Errorf("unknown format %q: use text, json, sarif, markdown, github or gitlab", name)
	}
	return Format(name), nil
}

// Write writes a result in one format.
func Write(w io.Writer, format Format, result *check.Result, options Options) error {
	if _, err := ParseFormat(string(format)); err != nil {
		return err
	}
	return writers[format](w, result, options)
}

// emit writes a finished page. Its parts are escaped already, but two of them could join into a command.
func emit(w io.Writer, page string) error {
	_, err := io.WriteString(w, escape.Commands(page))
	return err
}

func emitJSON(w io.Writer, document any) error {
	encoded, err := escape.JSON(document)
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

// each maps a list, and gives an empty one for nil, so that JSON never has null for an array.
func each[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func orEmpty(items []string) []string { return append([]string{}, items...) }

// groupBy gathers the items that have one key. The groups are in the order of their first items.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	position := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := position[key]; !known {
			position[key], groups = len(groups), append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], item)
	}
	return groups
}
