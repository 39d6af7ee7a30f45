package report

import (
	"slices"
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
	line := strings.Join(strings.Fields(strings.Join(sentences, ". ")), " ") + "."
	return strings.ReplaceAll(line, "….", "…") // a clipped sentence has its end already
}

// blockedHeadline leads with the losses if they are what blocks, and else with the worst error.
func blockedHeadline(result *check.Result) []string {
	errors, lost := ofSeverity(result, lint.Error), filter(result.Losses, isUnwaived)
	others := filter(errors, func(f check.Finding) bool { return f.Stake < check.PossibleData })
	if len(lost) > 0 && len(others) < len(errors) {
		return []string{"Blocked: " + stake(lost), countOf(others, "other error"), ownPolicyStake(result)}
	}
	return slices.Concat([]string{"Blocked: " + harm(errors[0]), countOf(errors[1:], "more error")}, alsoAtStake(result))
}

// alsoAtStake words the losses that do not block, and what the change does to its own check.
func alsoAtStake(result *check.Result) []string {
	var sentences []string
	if lost := filter(result.Losses, isUnwaived); len(lost) > 0 {
		sentences = append(sentences, "It "+stake(lost))
	}
	if waived := filter(result.Losses, func(loss check.Loss) bool { return loss.Waived }); len(waived) > 0 {
		sentences = append(sentences, "It "+stake(waived)+", which is waived")
		// Those waivers have just been told of.
		if !slices.ContainsFunc(result.Silenced, func(s check.Silenced) bool { return s.Stake < check.PossibleData || s.Reason == "" }) {
			return sentences
		}
	}
	return append(sentences, ownPolicyStake(result))
}

// countOf returns "2 warnings", or nothing if there are none.
func countOf(findings []check.Finding, noun string) string {
	if len(findings) == 0 {
		return ""
	}
	return screen.Count(len(findings), noun)
}

func incompleteHeadline(result *check.Result) []string {
	warnings := filter(ofSeverity(result, lint.Warning), func(f check.Finding) bool { return !f.Unchecked })
	return slices.Concat(
		[]string{"Not fully checked: " + whatWasNotChecked(result), commandFor(result.NotChecked[0])},
		alsoAtStake(result), []string{countOf(warnings, "warning")},
	)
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

// passedHeadline says "No findings" only if there are none, and none was waived or hidden.
func passedHeadline(result *check.Result, plan *Plan) []string {
	start := "No findings"
	if counts := tally(result); counts != "" {
		start = "Passed: " + counts
	} else if len(result.Silenced)+len(result.Losses) > 0 {
		start = "Passed"
	}
	sentences := append([]string{start}, alsoAtStake(result)...)
	if plan == nil || result.All || len(result.Losses) > 0 {
		return sentences
	}
	alone := len(result.Coverage.Alone)
	// Such a file may be deployed after all, so "Nothing changes" would promise too much.
	if alone == 0 || !plan.diff.Empty() {
		sentences = append(sentences, plan.diff.Summary())
	}
	if alone > 0 {
		sentences = append(sentences, "Nothing is known to apply "+screen.Count(alone, "changed file"))
	}
	return sentences
}

// harm is the start of a finding's message, which says what will happen.
func harm(f check.Finding) string { return firstClause(f.Message) }

func firstClause(text string) string {
	clause, _, _ := strings.Cut(text, "; ")
	return strings.TrimSuffix(screen.Clip(clause, maxClause), ".")
}
