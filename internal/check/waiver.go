package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
)

var (
	// A subject with a space in it, such as a path, is written in double quotes.
	waiverText = regexp.MustCompile(`(?s)^\s*(\S+)\s+(?:"([^"]+)"|(\S+))\s+(\S.*?)\s*$`)
	// A squash indents the messages that it joins, or makes a list of them.
	trailerLine = regexp.MustCompile(`(?im)^[ \t]*(?:[*-] )?Gitopsvet-Allow:(.*)$`)
)

// ParseWaiver reads "RULE SUBJECT reason".
func ParseWaiver(text string, ruleNames []string) (Waiver, error) {
	parts := waiverText.FindStringSubmatch(text)
	if parts == nil {
		return Waiver{}, fmt.Errorf("the waiver %q needs a rule, a subject and a reason, as in 'destructive-prune PersistentVolumeClaim/db/data it is retired'", text)
	}
	waiver := Waiver{Rule: parts[1], Subject: parts[2] + parts[3], Reason: parts[4]}
	if !slices.Contains(ruleNames, waiver.Rule) {
		if nearest := suggest.Nearest(waiver.Rule, ruleNames); nearest != "" {
			return Waiver{}, fmt.Errorf("the waiver names an unknown rule %q: did you mean %s?", waiver.Rule, nearest)
		}
		return Waiver{}, fmt.Errorf("the waiver names an unknown rule %q: 'gitopsvet explain' lists the rules", waiver.Rule)
	}
	if !doublestar.ValidatePattern(waiver.Subject) {
		return Waiver{}, fmt.Errorf("the waiver's subject %q is not a valid glob", waiver.Subject)
	}
	return waiver, nil
}

// placeholder stands for the reason in the waivers that the help and the docs print.
const placeholder = "REASON"

// isReason reports whether someone wrote a reason, and did not leave the placeholder in.
func isReason(text string) bool {
	word := strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return text != "" && !strings.EqualFold(word, placeholder)
}

// TrailerWaivers reads the Gitopsvet-Allow lines of commit messages. A line that can't be read
// waives nothing, and is no error, since a pushed message can't be edited.
func TrailerWaivers(messages, ruleNames []string) []Waiver {
	var waivers []Waiver
	for _, message := range messages {
		for _, line := range trailerLine.FindAllStringSubmatch(message, -1) {
			if waiver, err := ParseWaiver(line[1], ruleNames); err == nil {
				waivers = append(waivers, waiver)
			}
		}
	}
	return distinct(waivers)
}

// covers reports whether a waiver's cluster and one of its patterns match a subject.
func (w Waiver) covers(pattern string, s subject, clusters []string) bool {
	if s.id.Cluster != "" {
		clusters = []string{s.id.Cluster}
	}
	if w.Cluster != "" && !slices.ContainsFunc(clusters, func(cluster string) bool { return matches(w.Cluster, cluster) }) {
		return false
	}
	if s.path != "" {
		return matches(pattern, s.path)
	}
	return matches(pattern, s.id.String()) || matches(pattern, s.id.Qualified())
}

// matches also takes a pattern literally, since a name may hold the braces of a variable.
func matches(pattern, name string) bool {
	return pattern == "" || pattern == "*" || pattern == name || doublestar.MatchUnvalidated(pattern, name)
}

var ignoreComment = regexp.MustCompile(`(?:#|//|<!--|/\*)\s*gitopsvet:ignore\s+([a-z0-9,-]*[a-z0-9])(?:\s+(.*?))??\s*(?:-->|\*/.*)?\s*$`)

// comment is a "gitopsvet:ignore RULE reason" comment. The rule may be a list with commas.
type comment struct {
	rules  []string
	reason string
}

func parseComment(line string) (comment, bool) {
	if !strings.Contains(line, "gitopsvet:ignore") {
		return comment{}, false
	}
	parts := ignoreComment.FindStringSubmatch(line)
	if parts == nil {
		return comment{}, false
	}
	return comment{strings.Split(parts[1], ","), parts[2]}, true
}

var commentLine = regexp.MustCompile(`^\s*(?:@?#|//|<!--|\{\{-?\s*/\*)`)

// commentFor finds the comment about a rule on a line, or among the comment lines directly above it.
func commentFor(rule string, lines []string, line int) (comment, bool) {
	for i := line; i >= 1 && i <= len(lines) && (i == line || commentLine.MatchString(lines[i-1])); i-- {
		if found, ok := parseComment(lines[i-1]); ok && slices.Contains(found.rules, rule) {
			return found, true
		}
	}
	return comment{}, false
}
