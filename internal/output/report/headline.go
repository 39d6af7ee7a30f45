package report

import (
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
)

// maxClause is how many characters of a message or a reason fit in a headline.
const maxClause = 160

// headline is the verdict in one plain line, with what is at stake. The plan may be nil.
func headline(result *check.Result, plan *Plan) string {
	var sentences []string
	switch result.Verdict() {
	case check.Blocked:
		sentences = blockedHeadline(result)
	case check.Incomplete:
		sentences = incompleteHeadline(result)
	default:
		sentences = passedHeadline(result, plan)
	}
	sentences = filter(sentences, func(sentence string) bool { return sentence != "" })
	return strings.Join(strings.Fields(strings.Join(sentences, ". ")), " ") + "."
}

func blockedHeadline(result *check.Result) []string {
	errors := ofSeverity(result, lint.Error)
	sentences := []string{"Blocked: " + harm(errors[0])}
	if len(errors) > 1 {
		sentences = append(sentences, screen.Count(len(errors)-1, "more error"))
	}
	return sentences
}

func incompleteHeadline(result *check.Result) []string {
	sentences := []string{"Not fully checked: " + whatWasNotChecked(result)}
	if warnings := warningsBeside(result); warnings > 0 {
		sentences = append(sentences, screen.Count(warnings, "warning"))
	}
	return append(sentences, obstacleRemedies[result.NotChecked[0].Obstacle])
}

// whatWasNotChecked words the first obstacle, and counts the parts that have another.
func whatWasNotChecked(result *check.Result) string {
	first := result.NotChecked[0].Obstacle
	text, covered := describeObstacle(filter(result.NotChecked, func(part check.NotChecked) bool { return part.Obstacle == first }))
	if rest := len(result.NotChecked) - covered; rest > 0 {
		text += " (and " + screen.Count(rest, "other part") + ")"
	}
	return text
}

// warningsBeside counts the warnings that say more than that something was not checked.
func warningsBeside(result *check.Result) int {
	return len(filter(ofSeverity(result, lint.Warning), func(f check.Finding) bool { return !f.Unchecked }))
}

func passedHeadline(result *check.Result, plan *Plan) []string {
	sentences := []string{"No findings"}
	if counts := tally(result); counts != "" {
		sentences = []string{"Passed: " + counts}
	}
	if plan != nil && !result.All {
		sentences = append(sentences, plan.diff.Summary())
	}
	return sentences
}

// harm is the start of a finding's message, which says what will happen.
func harm(f check.Finding) string { return firstClause(f.Message) }

func firstClause(text string) string {
	clause, _, _ := strings.Cut(text, "; ")
	return strings.TrimSuffix(screen.Clip(clause, maxClause), ".")
}
