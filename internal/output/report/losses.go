package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// lossGroup is losses that one noun counts, and that are alike in whether they are certain and waived.
type lossGroup []check.Loss

// groupLosses keeps the order of the losses, but puts the waived ones last.
func groupLosses(losses []check.Loss) []lossGroup {
	type key struct {
		noun            string
		certain, waived bool
	}
	ordered := slices.Concat(filter(losses, isUnwaived), filter(losses, func(loss check.Loss) bool { return loss.Waived }))
	groups := groupBy(ordered, func(loss check.Loss) key { return key{nounOf(loss), loss.Certain, loss.Waived} })
	return each(groups, func(group []check.Loss) lossGroup { return group })
}

func isUnwaived(loss check.Loss) bool { return !loss.Waived }

func nounOf(loss check.Loss) string {
	if loss.Kind == repograph.LostUnrendered || loss.Kind == repograph.LostStore {
		return loss.ID.Kind
	}
	return string(loss.Kind)
}

// count returns "7 volumes".
func (g lossGroup) count() string {
	if g[0].Kind == repograph.LostUnrendered {
		return screen.Count(len(g), nounOf(g[0])) + " that may hold data"
	}
	return screen.Count(len(g), nounOf(g[0]))
}

// title returns "Deletes 7 volumes".
func (g lossGroup) title() string {
	text := "Can delete " + g.count()
	if g[0].Certain {
		text = "Deletes " + g.count()
	}
	if g[0].Waived {
		text += " (waived)"
	}
	return text
}

// names gives each object once, with its clusters where there are several to choose from. Each name passes through quote.
func (g lossGroup) names(result *check.Result, quote func(string) string) []string {
	return each(groupBy(g, func(loss check.Loss) string { return loss.Object }), func(copies []check.Loss) string {
		if len(result.Clusters) < 2 {
			return quote(copies[0].ID.Short())
		}
		return quote(copies[0].ID.Short()) + " (" + screen.Some(each(copies, func(loss check.Loss) string { return quote(loss.ID.Cluster) })) + ")"
	})
}

// examples returns "media/immich, media/jellyfin and 5 more".
func (g lossGroup) examples() string {
	const maxNamed = 2
	byName := groupBy(g, func(loss check.Loss) string { return loss.ID.Short() })
	var names []string
	left := len(g)
	for _, copies := range byName[:min(len(byName), maxNamed)] {
		name := copies[0].ID.Short()
		if len(copies) > 1 {
			name += " in " + screen.Count(len(copies), "cluster")
		}
		names, left = append(names, name), left-len(copies)
	}
	if left > 0 {
		names = append(names, fmt.Sprintf("%d more", left))
	}
	return joinWithAnd(names)
}

// stake words some losses for the headline: "deletes 7 volumes (media/immich, media/jellyfin and 5 more)". Only the worst are named.
func stake(losses []check.Loss) string {
	var parts []string
	verb := ""
	for i, group := range groupLosses(losses) {
		text, own := group.count(), "can delete "
		if i == 0 {
			text += " (" + group.examples() + ")"
		}
		if group[0].Certain {
			own = "deletes "
		}
		if own != verb {
			verb, text = own, own+text
		}
		parts = append(parts, text)
	}
	return joinWithAnd(parts)
}

// lossLines has a line for each group, which names every object.
func lossLines(result *check.Result) []string {
	return each(groupLosses(result.Losses), func(group lossGroup) string {
		return group.title() + ": " + strings.Join(group.names(result, escape.Line), ", ")
	})
}

func (s *terminal) losses(result *check.Result) {
	for _, group := range groupLosses(result.Losses) {
		shade := color.FgRed
		if group[0].Waived {
			shade = color.FgYellow
		}
		s.Line(s.Paint(group.title()+":", shade, color.Bold))
		for _, name := range group.names(result, escape.Line) {
			s.Line("  ", s.Paint(name))
		}
	}
	if len(result.Losses) > 0 {
		s.Line()
	}
}

func lossSection(result *check.Result) string {
	groups := groupLosses(result.Losses)
	if len(groups) == 0 {
		return ""
	}
	var section strings.Builder
	for _, group := range groups {
		names := each(group.names(result, escape.Code), func(name string) string { return " " + name + "," })
		list := strings.TrimSuffix(fit(names, 2*maxFolded/len(groups), " and %d more"), ",")
		fmt.Fprintf(&section, "- **%s:**%s\n", prose(group.title()), list)
	}
	return "\n" + section.String()
}
