package vet_test

import (
	"errors"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// damages each spoil one file, in both revisions unless they say otherwise.
var damages = map[string]func(text string) string{
	"broken":     func(text string) string { return text + "\n\t: ][\n" },
	"ciphertext": func(text string) string { return "\x00GITCRYPT\x00" + strings.ToUpper(text) },
	"too deep": func(text string) string {
		return text + "\n---\napiVersion: v1\nkind: A\nmetadata: {name: a}\nb: " + strings.Repeat("[", 600) + strings.Repeat("]", 600)
	},
	"UTF-16": func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	},
}

// passesStrictly is what --strict lets through.
func passesStrictly(result *check.Result) bool {
	return !hasError(result) && len(result.Caveats)+len(result.Coverage.Unchecked) == 0 &&
		!slices.ContainsFunc(result.Gaps, func(gap affected.Gap) bool { return gap.Touched })
}

func isSkipped(guess check.Assumption) bool { return guess.Kind == repograph.AssumedSkipped }

func without(files *tree.Tree, name string) *tree.Tree {
	return tree.New(files.Files(), func(file tree.File) ([]byte, error) {
		if file.Path == name {
			return nil, tree.ErrUnreadable
		}
		return files.ReadFile(file.Path)
	})
}

func TestDamageNeverTurnsAnErrorIntoAPass(t *testing.T) {
	t.Parallel()
	random, tried := rand.New(rand.NewPCG(5, 6)), 0
	kinds := []string{"broken", "broken at base", "ciphertext", "too deep", "UTF-16", "missing blob", "skipped folder"}
	for _, c := range slices.Concat(ruleCases(t, "unsafemove"), ruleCases(t, "immutablechange"), ruleCases(t, "buildfailed")) {
		whole, change, err := c.open(t, vet.Options{}).Check(t.Context())
		if err != nil || !hasError(whole) {
			continue
		}
		names := slices.DeleteFunc(c.base.with(c.head).names(), func(name string) bool { return path.Ext(name) != ".yaml" || name[0] == '.' })
		for _, name := range names {
			kind := kinds[random.IntN(len(kinds))]
			if kind == "skipped folder" && c.head[config.FileName] != "" {
				continue // the config would name a root that is gone, which is refused
			}
			if kind == "broken at base" && isOnlyReadAtHead(change, name) {
				continue // a new spec that meets the old files then fails, so that race is really gone
			}
			tried++
			result, err := checkDamaged(t, c, kind, name)
			if err == nil && kind == "skipped folder" && slices.ContainsFunc(result.Assumptions, isSkipped) {
				continue // the report says that it takes the owner for an example
			}
			if err != nil && !errors.Is(err, vet.ErrNoOwner) || err == nil && passesStrictly(result) {
				t.Errorf("%s passes with %s %s: %v", c.name, name, kind, err)
			}
		}
	}
	if tried == 0 {
		t.Error("no case has an error")
	}
}

// isOnlyReadAtHead reports whether a Kustomization that both revisions have starts to read a file that the change leaves alone.
func isOnlyReadAtHead(change *repograph.Change, name string) bool {
	return !change.Touches(name) && slices.ContainsFunc(change.Head.Owners, func(after *repograph.Owner) bool {
		before := change.Base.Owner(after.ID)
		if before == nil || after.ID.GroupKind() != repograph.Kustomization {
			return false
		}
		return slices.Contains(after.Inputs, name) && !slices.Contains(before.Inputs, name)
	})
}

func checkDamaged(t *testing.T, c change, kind, name string) (*check.Result, error) {
	t.Helper()
	session := damaged(c, kind, name).open(t, vet.Options{})
	if kind == "missing blob" {
		session.Pair.Base, session.Pair.Head = without(session.Pair.Base, name), without(session.Pair.Head, name)
	}
	result, _, err := session.Check(t.Context())
	return result, err
}

func TestDamageThatHidesAnOwnerIsNamed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ rule, name, kind, file string }{
		{"unsafemove", "argo-rename-with-finalizer", "ciphertext", "bootstrap/root.yaml"},
		{"unsafemove", "argo-values-file-removed", "broken", "apps/shop.yaml"},
		{"unsafemove", "argo-values-file-removed", "too deep", "apps/shop.yaml"},
		{"buildfailed", "private-twin-repository-hides-the-roots", "missing blob", "clusters/prod/argocd/web.yaml"},
		{"buildfailed", "self-applied-root-directory-renamed", "UTF-16", "clusters/prod/flux-system/gotk-sync.yaml"},
	} {
		c, _ := readCase(t, "../../rules/"+test.rule+"/testdata/"+test.name+".txtar")
		if result, err := checkDamaged(t, c, test.kind, test.file); err != nil || len(result.Coverage.Unchecked) == 0 {
			t.Errorf("%s with %s %s: nothing is unchecked: %v", test.name, test.file, test.kind, err)
		}
	}
}

func damaged(c change, kind, name string) change {
	spoil := func(revision files, isBase bool) files {
		spoilt := files{}
		for file, text := range revision {
			top, _, _ := strings.Cut(name, "/")
			switch damage := damages[strings.TrimSuffix(kind, " at base")]; {
			case kind == "skipped folder":
				file, text = strings.Replace(file, top+"/", "examples/", 1), strings.ReplaceAll(text, top+"/", "examples/")
			case file == name && damage != nil && (isBase || !strings.HasSuffix(kind, " at base")):
				text = damage(text)
			}
			spoilt[file] = text
		}
		return spoilt
	}
	return change{c.name, spoil(c.base, true), spoil(c.head, false)}
}
