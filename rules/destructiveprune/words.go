package destructiveprune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

// word describes the fates of one cause. The worst leads.
func (r *deletions) word(fates repograph.Fates) lint.Diagnostic {
	severities := map[*repograph.Fate]lint.Severity{}
	for _, fate := range fates {
		severities[fate] = r.severityOf(fate)
	}
	fates = loss.WorstFirst(r.Graph, fates)
	slices.SortStableFunc(fates, func(a, b *repograph.Fate) int { return int(severities[b] - severities[a]) })
	worst := fates[0]
	d := lint.Diagnostic{Severity: severities[worst], At: r.EditBehind(worst), Subjects: fates.IDs(), Related: worst.Evidence()}
	if d.Severity == lint.Note {
		d.Message = fmt.Sprintf("%s will be deleted%s; no data goes with it", worst.Object.ID.Title(), loss.Others(fates))
		d.Help = strings.Join(append([]string{"there is nothing to do if the app is meant to go"}, r.renameAdvice(worst)...), "; ")
		return d
	}
	d.Message, d.SayMeant = r.message(fates), causesOf(fates)
	for _, fate := range fates {
		if harm := r.harmOf(fate); harm.Message != "" {
			d.Message, d.Related = d.Message+", and "+harm.Message, append(d.Related, harm)
			break
		}
	}
	r.addAdvice(&d, fates)
	return d
}

func (r *deletions) message(fates repograph.Fates) string {
	worst, verb := fates[0], "will"
	if !worst.IsCertain() {
		verb = "can"
	}
	effect := loss.Effect(r.Graph, worst)
	if worst.Loses.IsData() && !worst.Controller && len(fates) > 1 && fates[1].Loses.IsData() {
		effect = "their data goes with them"
	}
	return fmt.Sprintf("%s %s be deleted%s; %s", worst.Object.ID.Title(), verb, loss.Others(fates), effect)
}

func wordEndangered(e repograph.Endangered) lint.Diagnostic {
	verb := "will"
	if e.MayStay {
		verb = "can"
	}
	return lint.Diagnostic{
		At: e.Why.At, Subjects: []repograph.ID{e.Object}, SayMeant: []repograph.ID{e.Object}, Cause: e.LeftBy.ID + " " + e.Why.Message,
		Message: fmt.Sprintf("%s, which %s left in the cluster, %s be deleted: %s", e.Object.Title(), e.LeftBy, verb, e.Why.Message),
		Help:    "if not, first put it back in git",
		RestsOn: repograph.StillInCluster(e.Object, fmt.Sprintf("it left git in %s, and nothing deleted it", e.LeftBy)),
	}
}

// causesOf returns the objects whose deletion starts the cascades.
func causesOf(fates repograph.Fates) []repograph.ID {
	var causes []repograph.ID
	for _, fate := range fates {
		if id := fate.First().Object.ID; !slices.Contains(causes, id) {
			causes = append(causes, id)
		}
	}
	return causes
}

// addAdvice says what to do if the deletion is not meant. The driver adds how to say that it is.
func (r *deletions) addAdvice(d *lint.Diagnostic, fates repograph.Fates) {
	worst := fates[0]
	own := repograph.Evidence{Message: worst.Object.ID.Title() + " comes from here", At: worst.Object.Ref("metadata.name")}
	advice := r.renameAdvice(worst)
	switch {
	case len(advice) > 0, worst.Remedy == "":
	case r.isOneOfMany:
		own.Message = "to keep " + worst.Object.ID.Title() + ", " + worst.Remedy
		d.Related = append(d.Related, own)
	default:
		advice = append(advice, "if not, "+worst.Remedy)
	}
	if d.At != own.At && !slices.Contains(d.Related, own) {
		d.Related = append(d.Related, own)
	}
	if slices.ContainsFunc(fates, waitsForFetch) {
		advice = append(advice, "`gitopsvet --fetch` downloads what was not rendered, and shows whether it holds data")
	}
	d.Help = strings.Join(advice, "; ")
}

// renameAdvice is for an Application that goes because it is renamed, and whose release's name follows.
func (r *deletions) renameAdvice(fate *repograph.Fate) []string {
	for cause := fate; cause != nil; cause = cause.Cause {
		for _, reinstall := range r.Change.Reinstalls {
			if reinstall.Former == cause.Object.ID {
				return []string{"if it is only renamed, " + reinstall.Remedy}
			}
		}
	}
	return nil
}

func waitsForFetch(fate *repograph.Fate) bool {
	if fate.Loses != repograph.LostUnrendered || fate.Object.Owns == nil {
		return false
	}
	return slices.ContainsFunc(fate.Object.Owns.Gaps, func(gap repograph.Gap) bool { return gap.Remote != nil && !gap.FetchFailed })
}
