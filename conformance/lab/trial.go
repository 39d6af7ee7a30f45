package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Trial is one replay of a scenario. It takes and returns the scenario's own names, although in the cluster they have a suffix.
type Trial struct {
	lab    *Lab
	view   *view
	names  *regexp.Regexp
	suffix string
	// steps are the scenario's, with the suffix on each name and the lab's URL for the repository.
	steps   []scenario.Tree
	root    string
	repo    string
	commits []string
	// merged counts the steps that the controllers have been given.
	merged int
	// before is the cluster as the current step found it.
	before snapshot
	// handled holds what a controller's driver has done once for the current step, and should not do again.
	handled map[string]bool
}

// Begin prepares a trial. The cluster has nothing of the scenario until the first Merge.
func (l *Lab) Begin(ctx context.Context, s *scenario.Scenario) (*Trial, error) {
	root, _, err := s.FindRoot()
	if err = cmp.Or(l.Err(), err); err != nil {
		return nil, err
	}
	number := l.trials.Add(1)
	name := fmt.Sprintf("q%04d", number)
	t := &Trial{lab: l, view: newView(), repo: l.path("git/" + name)}
	if len(s.Names) > 0 {
		t.suffix, t.names = name, namesPattern(s.Names)
	} else if number > 1 {
		return nil, errors.New("a scenario with no names needs a new lab")
	}
	t.root = t.addSuffix(root)
	remote := spellings(s.URL())
	for _, tree := range s.Steps {
		renamed := scenario.Tree{}
		for file, text := range tree {
			parts := remote.Split(text, -1)
			for i := range parts {
				parts[i] = t.addSuffix(parts[i])
			}
			renamed[t.addSuffix(file)] = strings.Join(parts, l.git.URL+"/"+name)
		}
		t.steps = append(t.steps, renamed)
	}
	if t.commits, err = (&scenario.Scenario{Steps: t.steps}).Import(ctx, t.repo); err != nil {
		return nil, err
	}
	if err := t.provideKinds(); err != nil {
		return nil, err
	}
	l.cluster.views.Store(t.suffix, t.view)
	return t, nil
}

func namesPattern(names []string) *regexp.Regexp {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return regexp.MustCompile(`\b(` + strings.Join(quoted, "|") + `)\b`)
}

func (t *Trial) addSuffix(text string) string {
	if t.suffix == "" {
		return text
	}
	return t.names.ReplaceAllString(text, "${1}"+t.suffix)
}

func (t *Trial) dropSuffix(text string) string { return strings.ReplaceAll(text, t.suffix, "") }

// Merge pushes the next step, waits until the controllers are at rest, and returns what they did.
func (t *Trial) Merge(ctx context.Context, order outcome.Order) (outcome.Outcome, error) {
	if !slices.Contains([]outcome.Order{outcome.Together, outcome.Down, outcome.Up}, order) {
		return outcome.Outcome{}, fmt.Errorf("the order is together, down or up, not %q", order)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.lab.life, func() { cancel(t.lab.Err()) })()

	t.before = t.snapshot()
	if err := t.merge(ctx, order); err != nil {
		return outcome.Outcome{}, fmt.Errorf("step %d: %w", t.merged, cmp.Or(t.lab.Err(), err))
	}
	o := difference(t.before, t.snapshot())
	for _, trouble := range o.Troubles {
		if labFailure.MatchString(trouble.Message) {
			return outcome.Outcome{}, fmt.Errorf("step %d: the lab is at fault, and not the scenario: %s", t.merged, trouble)
		}
	}
	return o, nil
}

func (t *Trial) isFirstStep() bool { return t.merged == 1 }

// hasMade reports whether an object is new with the current step. Those of the first step are not.
func (t *Trial) hasMade(o object) bool {
	return !t.isFirstStep() && t.before[outcome.ID(t.dropSuffix(string(o.id())))].uid != string(o.GetUID())
}

// labFailure matches the messages of a controller that could not reach another of the lab's programs in time.
var labFailure = regexp.MustCompile(`error synchronizing cache state|connection refused|Client\.Timeout|i/o timeout`)

func (t *Trial) merge(ctx context.Context, order outcome.Order) error {
	step := t.merged
	t.merged, t.handled = step+1, map[string]bool{}
	branch := filepath.Join(t.repo, ".git", "refs", "heads", "main")
	if err := os.WriteFile(branch+".lock", []byte(t.commits[step]+"\n"), 0o600); err != nil {
		return err
	}
	if err := os.Rename(branch+".lock", branch); err != nil {
		return err
	}
	if text := t.steps[step][t.root]; step == 0 || text != t.steps[step-1][t.root] {
		root, err := parseObjects(text)
		if err != nil {
			return fmt.Errorf("%s: %w", t.root, err)
		}
		if err := t.lab.controller.bootstrap(ctx, t, root); err != nil {
			return err
		}
	}
	if step > 0 {
		if err := t.lab.controller.announce(ctx, t, order); err != nil {
			return err
		}
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	if step > 0 || !t.isComplete() {
		if err := t.converge(ctx); err != nil {
			return err
		}
	}
	for _, o := range t.manifests(step) {
		if o.GetKind() == crdKind {
			// This fails if the CRD did not arrive, and then there is nothing to watch.
			_ = t.lab.cluster.watch(t.lab.life, schema.GroupKind{Group: o.text("spec.group"), Kind: o.text("spec.names.kind")})
		}
	}
	return nil
}

// manifests returns the objects that a step's files spell out. A template gives none.
func (t *Trial) manifests(step int) []object {
	var all []object
	for file, text := range t.steps[step] {
		if extension := filepath.Ext(file); extension == ".yaml" || extension == ".yml" {
			objects, _ := parseObjects(text) // a broken file is the controller's to report
			all = append(all, objects...)
		}
	}
	return all
}

var kindLines = regexp.MustCompile(`(?m)^apiVersion: ([\w./-]+)\r?\nkind: (\w+)\r?$`)

// provideKinds watches each kind that the scenario names. A kind that neither the server nor the scenario defines gets a CRD.
func (t *Trial) provideKinds() error {
	defined, named := map[string]bool{}, map[schema.GroupVersionKind]bool{}
	for step, tree := range t.steps {
		for _, o := range t.manifests(step) {
			defined[o.text("spec.names.kind")] = true
		}
		for _, text := range tree {
			for _, match := range kindLines.FindAllStringSubmatch(text, -1) {
				named[schema.FromAPIVersionAndKind(match[1], match[2])] = true
			}
		}
	}
	for kind := range named {
		if defined[kind.Kind] || kind.Group == "kustomize.config.k8s.io" {
			continue
		}
		isCustom := strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
		if err := t.lab.cluster.watch(t.lab.life, kind.GroupKind()); err == nil || !isCustom {
			continue
		}
		clusterScoped := strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster"
		if err := t.lab.cluster.apply(t.lab.life, "lab", openCRD(kind, !clusterScoped, false)); err != nil {
			return err
		}
	}
	return nil
}

// Kubectl runs kubectl as a user who can only read, and returns what it prints.
func (t *Trial) Kubectl(ctx context.Context, args ...string) (string, error) {
	full := []string{"--kubeconfig", t.lab.path("reader.kubeconfig")}
	for _, arg := range args {
		full = append(full, t.addSuffix(arg))
	}
	out, err := t.lab.command(ctx, "kubectl", full...).CombinedOutput()
	return t.dropSuffix(string(out)), err
}

// End removes the trial's owners, so that they take no more of the controller's time. What they applied stays.
func (t *Trial) End(ctx context.Context) {
	defer t.lab.cluster.views.Delete(t.suffix)
	kinds := t.lab.controller.ownerKinds()
	// A controller may put a finalizer or a child back in between. An error shows as an owner that is still there.
	for attempt := 0; attempt < 10 && len(t.view.list(kinds...)) > 0; attempt++ {
		for _, kind := range kinds {
			for _, owner := range t.view.list(kind) {
				_ = t.lab.cluster.remove(ctx, owner)
			}
		}
		_ = sleep(ctx, lull)
	}
}
