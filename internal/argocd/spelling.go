package argocd

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// syncOptions lists each option with its values, those that merely restate the default included.
var syncOptions = func() []string {
	all := []string{"Prune=confirm", "Delete=confirm", "PrunePropagationPolicy=foreground", "PrunePropagationPolicy=background", "PrunePropagationPolicy=orphan"}
	for name := range strings.FieldsSeq(`Prune Delete PruneLast Replace Force Validate ServerSideApply SkipDryRunOnMissingResource
		CreateNamespace ApplyOutOfSyncOnly FailOnSharedResource RespectIgnoreDifferences ClientSideApplyMigration`) {
		all = append(all, name+"=true", name+"=false")
	}
	return all
}()

var knownAnnotations = []string{syncOptionsAnnotation, hookAnnotation, deletePolicyAnnotation, waveAnnotation, generatePaths, annotationPrefix + "compare-options"}

// misspellings returns the hooks, delete policies, sync options and waves of an object that Argo CD ignores.
func misspellings(object *repograph.Object) []repograph.Mistake {
	s := speller{object: object}
	switch {
	case isSet(object.Owner):
		return nil // its template is reported, once
	case object.ID.GroupKind() == Application:
		s.options(appOf(object.Manifest).SyncPolicy.SyncOptions, "spec.syncPolicy.syncOptions")
	case object.ID.GroupKind() == ApplicationSet:
		s.options(manifest.Spec[templated](object.Manifest).Template.Spec.SyncPolicy.SyncOptions, templateField+".spec.syncPolicy.syncOptions")
	}
	if object.Owner != nil && object.Owner.Engine == repograph.ArgoCD && len(object.Manifest.Annotations) > 0 {
		s.keys()
		s.hooks()
		s.options(listIn(object.Manifest, syncOptionsAnnotation), annotationField(syncOptionsAnnotation))
		s.wave()
	}
	return s.found
}

type speller struct {
	object *repograph.Object
	found  []repograph.Mistake
}

func (s *speller) report(field, word, consequence, help string) {
	if !unknown.Has(word) {
		s.found = append(s.found, repograph.Mistake{At: s.object.Ref(field).Narrow(word), Message: consequence, Help: help})
	}
}

func write(word string) string { return "write `" + word + "`" }

// writeInstead names the known word that was meant, or all of them.
func writeInstead(word string, known []string) string {
	if meant := suggest.Nearest(strings.ReplaceAll(word, "-", ""), known); meant != "" {
		return write(meant)
	}
	if meant := helmSpellings[word]; slices.Contains(known, meant) {
		return write(meant)
	}
	return "write one of " + strings.Join(known, ", ")
}

func (s *speller) keys() {
	for _, key := range slices.Sorted(maps.Keys(s.object.Manifest.Annotations)) {
		if !strings.Contains(key, "argo") || slices.Contains(knownAnnotations, key) {
			continue
		}
		if meant := suggest.Nearest(key, knownAnnotations); meant != "" && nameResembles(key, meant) {
			s.report("metadata.annotations", key, fmt.Sprintf("Argo CD ignores the annotation %s of %s", key, s.object.ID.Title()), write(meant))
		}
	}
}

// nameResembles compares what follows the prefix, which is so long that it would excuse any short name.
func nameResembles(key, meant string) bool {
	_, name, _ := strings.Cut(key, "/")
	meant = strings.TrimPrefix(meant, annotationPrefix)
	return name == meant || suggest.Nearest(name, []string{meant}) != ""
}

func (s *speller) hooks() {
	m, title := s.object.Manifest, s.object.ID.Title()
	for _, word := range listIn(m, hookAnnotation) {
		if slices.Contains(hookTypes, word) {
			continue
		}
		consequence := fmt.Sprintf("Argo CD knows no hook type %s, so %s does not run then", word, title)
		if len(phasesOf(m)) == 0 {
			consequence = fmt.Sprintf("%s is never applied: Argo CD knows no hook type %s", title, word)
		}
		s.report(annotationField(hookAnnotation), word, consequence, writeInstead(word, hookTypes))
	}
	for _, word := range listIn(m, deletePolicyAnnotation) {
		if !slices.Contains(deletePolicies, word) {
			s.report(annotationField(deletePolicyAnnotation), word,
				fmt.Sprintf("Argo CD knows no delete policy %s, so it ignores it on %s", word, title), writeInstead(word, deletePolicies))
		}
	}
}

// options reports only what is near a known option, since a later Argo CD may have others.
func (s *speller) options(written options, field string) {
	for _, word := range written {
		if slices.Contains(syncOptions, word) {
			continue
		}
		var meant []string
		for _, part := range strings.FieldsFunc(optionSpacing.ReplaceAllString(word, "="), func(r rune) bool { return strings.ContainsRune(" ,;", r) }) {
			if !slices.Contains(syncOptions, part) {
				part = nearestOption(part)
			}
			meant = append(meant, part)
		}
		if len(meant) > 0 && !slices.Contains(meant, "") {
			help := write(strings.Join(meant, ","))
			if strings.HasSuffix(field, "syncOptions") && len(meant) > 1 {
				help = "write each option as an item of its own"
			}
			s.report(field, word, fmt.Sprintf("Argo CD ignores the sync option %s of %s", word, s.object.ID.Title()), help)
		}
	}
}

var optionSpacing = regexp.MustCompile(`\s*[=:]\s*`)

func nearestOption(word string) string {
	name, value, hasValue := strings.Cut(word, "=")
	switch {
	case !hasValue && slices.Contains(syncOptions, name+"=true"):
		return name + "=true"
	case slices.Contains([]string{"no", "off", "disabled", "never"}, value) && slices.Contains(syncOptions, name+"=false"):
		return name + "=false"
	}
	return suggest.Nearest(word, syncOptions)
}

func (s *speller) wave() {
	text := s.object.Manifest.Annotations[waveAnnotation]
	if _, err := strconv.Atoi(text); err != nil && text != "" {
		s.report(annotationField(waveAnnotation), text,
			fmt.Sprintf("%s is applied in wave 0: %q is not a whole number", s.object.ID.Title(), text), `write a whole number in quotes, such as "-1"`)
	}
}
