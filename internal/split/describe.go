package split

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// messageWidth is where the lines of a commit message wrap.
const messageWidth = 72

// describe gives each step its title, its message, and the command that shows it live.
func (s *search) describe(steps []Step) []Step {
	move := slices.IndexFunc(steps, func(step Step) bool { return step.HasChange })
	for i := range steps {
		step := &steps[i]
		var why []string
		switch {
		case i < move:
			why = s.describePreparation(step)
		case i == move:
			why = s.describeMove(step, move > 0)
		default:
			step.Title = s.title("Remove the temporary guards", func(p controller.Precaution) string { return p.FinishTitle })
			why = []string{"The step before is live, so what it kept or held back for safety is needed no more."}
		}
		if i == len(steps)-1 {
			step.Confirm = nil
		}
		step.Title = escape.Line(step.Title)
		paragraphs := []string{step.Title}
		for _, text := range distinct(why) {
			paragraphs = append(paragraphs, wrap(escape.Line(text)))
		}
		if i == move {
			for _, message := range s.Messages {
				paragraphs = append(paragraphs, strings.TrimSpace(message))
			}
		}
		paragraphs = slices.Concat(paragraphs, whenLive(*step, i+1, len(steps)), []string{s.trailers(step.Result, i == move)})
		step.Message = strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n") + "\n"
	}
	return steps
}

func (s *search) describePreparation(step *Step) (why []string) {
	step.Title = s.title("Prepare the change", func(p controller.Precaution) string { return p.PrepareTitle })
	var signs []controller.Sign
	for _, t := range s.tasks {
		if p := t.precaution(); len(p.Before) > 0 {
			why, signs = append(why, p.Why), append(signs, p.Prepared...)
		}
	}
	step.Confirm = confirmations(signs)
	return why
}

func (s *search) describeMove(step *Step, isPrepared bool) (why []string) {
	step.Title = s.title("Make the change", func(p controller.Precaution) string { return p.MoveTitle })
	if isPrepared {
		why = append(why, "This is safe only once the step before is live.")
	}
	var signs []controller.Sign
	for _, t := range s.tasks {
		p := t.precaution()
		if len(p.Before) == 0 || len(p.Kept) > 0 || !isPrepared {
			why = append(why, p.Why)
		}
		if t.chosen != none {
			signs = slices.Concat(signs, s.adopted(t, step.Change), p.Moved)
		}
	}
	// One precaution may put off the creation of what another expects to see.
	signs = slices.DeleteFunc(signs, func(sign controller.Sign) bool {
		fate := step.Change.Fates.Of(sign.Object)
		return sign.Expect != "" && fate != nil && fate.Outcome == repograph.Deleted
	})
	if !isSame(s.Head, s.wanted) {
		why = append(why, "The names and paths that the change leaves stale are corrected.")
	}
	if len(signs) == 0 {
		signs = s.anyChange(step.Change)
	}
	step.Confirm = confirmations(signs)
	return why
}

// adopted returns what shows that the objects of a task have their new owners.
func (s *search) adopted(t *task, change *repograph.Change) []controller.Sign {
	moved := change.Fates.Where(func(fate *repograph.Fate) bool {
		return fate.Next != nil && fate.Next.Owner.ID != fate.Object.Owner.ID && slices.Contains(t.Objects, fate.Object.ID)
	})
	var signs []controller.Sign
	for _, fate := range controller.Witnesses(change.Base, moved) {
		signs = append(signs, s.applied(fate.Next)...)
	}
	return signs
}

// anyChange returns what shows that a step has reached an owner, where no precaution knows better.
func (s *search) anyChange(change *repograph.Change) []controller.Sign {
	for object := range change.Head.Objects() {
		if change.Base.Object(object.ID) == nil {
			return s.applied(object)
		}
	}
	for _, after := range change.Updates() {
		return s.applied(after)
	}
	return nil
}

func (s *search) applied(object *repograph.Object) []controller.Sign {
	if adviser, found := s.Controllers.For(object.Owner.ID.GroupKind()).(controller.Adviser); found {
		return []controller.Sign{adviser.Applied(object)}
	}
	return nil
}

// title returns the first title that a precaution gives a step, and counts the others.
func (s *search) title(fallback string, titleOf func(controller.Precaution) string) string {
	var titles []string
	var owners []repograph.ID
	for _, t := range s.tasks {
		title := titleOf(t.precaution())
		if title == "" || slices.Contains(titles, title) || slices.Contains(owners, t.Owner) {
			continue
		}
		titles, owners = append(titles, title), append(owners, t.Owner)
		if t.Problem == controller.Reinstalls { // it names the owner's other name too
			owners = append(owners, t.Objects...)
		}
	}
	if len(titles) > 1 {
		return fmt.Sprintf("%s, and %d more", titles[0], len(titles)-1)
	}
	return cmp.Or(strings.Join(titles, ""), fallback)
}

// whenLive returns the paragraphs that say when the next step may merge.
func whenLive(step Step, number, count int) []string {
	if count == 1 {
		return nil
	}
	paragraphs := []string{fmt.Sprintf("This is step %d of %d.", number, count)}
	if len(step.Confirm) > 0 {
		paragraphs[0] += " Merge the next only once this one is live:"
	}
	for _, c := range step.Confirm {
		text := "$ " + escape.Line(c.Command) + "\n" + escape.Lines(c.Expect)
		if len(step.Confirm) > 1 || len(c.Clusters) > 1 {
			text = "In " + escape.Line(strings.Join(c.Clusters, ", ")) + ":\n" + text
		}
		paragraphs = append(paragraphs, "    "+strings.ReplaceAll(text, "\n", "\n    "))
	}
	return paragraphs
}

// trailers returns the lines that give a step the user's waivers, if it needs them and its message lacks them.
func (s *search) trailers(result *check.Result, hasMessages bool) string {
	var lines, rules []string
	for _, rule := range result.Rules {
		rules = append(rules, rule.Name)
	}
	for _, waiver := range distinct(s.Waivers) {
		isUsed := slices.ContainsFunc(result.Waived, func(w check.Waived) bool { return w.Rule == waiver.Rule && w.Reason == waiver.Reason })
		if !isUsed || hasMessages && slices.Contains(check.TrailerWaivers(s.Messages, rules), waiver) {
			continue
		}
		subject := waiver.Subject
		if strings.Contains(subject, " ") {
			subject = `"` + subject + `"`
		}
		lines = append(lines, fmt.Sprintf("Gitopsvet-Allow: %s %s %s", waiver.Rule, subject, strings.Join(strings.Fields(waiver.Reason), " ")))
	}
	return strings.Join(lines, "\n")
}

func wrap(text string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= messageWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
