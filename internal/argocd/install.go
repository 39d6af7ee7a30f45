package argocd

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func releaseOptions(dir string, values helm.Values, valueFiles ...string) helmOptions {
	options := helmOptions{ReleaseName: cmp.Or(normalize(path.Base(dir)), "root"), ValueFiles: valueFiles}
	if len(values) > 0 {
		options.ValuesObject, _ = json.Marshal(values) // they came from YAML
	}
	return options
}

// installChart returns the owners that a chart makes when something outside git installs it.
func installChart(rev *controller.Revision, file, dir string, valueFiles []string) (_ []controller.Root, inputs []string) {
	whole := appliedByHand(file, dir, source{Helm: releaseOptions(dir, nil, valueFiles...)})
	roots, build := renderByHand(rev, whole)
	if build.Failure != nil {
		whole.Manifest = inferred(whole.Manifest)
		return []controller.Root{whole}, nil
	}
	// A chart for general use makes Applications of made-up paths with its default values.
	if !slices.ContainsFunc(roots, func(root controller.Root) bool { return readsRepository(rev, root.Manifest) }) {
		return nil, nil
	}
	if blanks := fillBlanks(valuesIn(rev, path.Join(dir, "values.yaml"))); len(valueFiles) == 0 && len(blanks) > 0 {
		filled, build := renderByHand(rev, appliedByHand(file, dir, source{Helm: releaseOptions(dir, blanks)}))
		for i, root := range roots {
			isSame := func(other controller.Root) bool { return other.Manifest.Equal(root.Manifest) }
			if build.Failure == nil && !slices.ContainsFunc(filled, isSame) {
				roots[i].Manifest = inferred(root.Manifest)
			}
		}
	}
	if unset := unsetValues(rev, dir, valueFiles); len(unset) > 0 {
		filled, build := renderByHand(rev, appliedByHand(file, dir, source{Helm: releaseOptions(dir, unset, valueFiles...)}))
		for i := 0; build.Failure == nil && len(filled) == len(roots) && i < len(roots); i++ {
			if unknown.In(filled[i].Manifest.JSON) && !filled[i].Manifest.Equal(roots[i].Manifest) {
				roots[i].Manifest = inferred(filled[i].Manifest)
				roots[i].Assumptions = append(roots[i].Assumptions, repograph.Assumption{
					Kind: repograph.AssumedSetting, Subject: dir, Answer: repograph.Yes,
					Message:  "whatever installs " + dir + " gives it " + strings.Join(slices.Sorted(maps.Keys(unset)), ", "),
					Evidence: "its templates print these values, and git does not set them",
					Config:   "roots: [{engine: argo, path: " + dir + ", values: {KEY: VALUE}}]",
				})
			}
		}
	}
	return roots, build.Inputs
}

var (
	// valueUse captures a value's name, and the braces before and after it if it is printed as it is.
	valueUse = regexp.MustCompile(`(\{\{-? *)?\$?\.Values\.(\w+)((?: *\| *quote)? *-?\}\})?`)
	// placingField starts a line that says where an Application reads or writes. A placeholder there would hide all below it.
	placingField = regexp.MustCompile(`^[ -]*(repoURL|path|targetRevision|chart|project|server|namespace|name):`)
)

// unsetValues returns a placeholder for each value that a chart's templates only ever print, and that git does not
// set. Whatever installs the chart must set those, or there would be no point in them.
func unsetValues(rev *controller.Revision, dir string, valueFiles []string) helm.Values {
	isOnlyPrinted := maps.Clone(printedValues(rev, dir))
	for _, file := range append([]string{"values.yaml"}, valueFiles...) {
		for key := range valuesIn(rev, path.Join(dir, file)) {
			delete(isOnlyPrinted, key)
		}
	}
	unset := helm.Values{}
	for key, isPrinted := range isOnlyPrinted {
		if isPrinted {
			unset[key] = unknown.New(key)
		}
	}
	return unset
}

// printedValues tells, for each top-level value that a chart's templates name, whether they only ever print it.
func printedValues(rev *controller.Revision, dir string) map[string]bool {
	type printedBy struct{ dir string }
	return controller.Once(rev, printedBy{dir}, func() map[string]bool {
		isOnlyPrinted := map[string]bool{}
		for _, file := range rev.Files.Under(path.Join(dir, "templates")) {
			text, _ := rev.Files.ReadFile(file.Path) // it has rendered
			for line := range strings.Lines(string(text)) {
				if !strings.Contains(line, ".Values.") {
					continue
				}
				for _, use := range valueUse.FindAllStringSubmatch(line, -1) {
					soFar, seen := isOnlyPrinted[use[2]]
					isOnlyPrinted[use[2]] = (soFar || !seen) && use[1] != "" && use[3] != "" && !placingField.MatchString(line)
				}
			}
		}
		return isOnlyPrinted
	})
}

func readsRepository(rev *controller.Revision, m *repograph.Manifest) bool {
	uses := sourceUses(m)
	return slices.ContainsFunc(uses, func(use controller.SourceUse) bool {
		location := rev.Sources.Locate(use, func() []controller.SourceUse { return slices.Clone(uses) })
		return location.Revision != nil || use.Dir != "." && rev.Files.Exists(use.Dir)
	})
}

func valuesIn(rev *controller.Revision, file string) helm.Values {
	data, _ := rev.Files.ReadFile(file) // a chart needs none
	values, _ := helm.ParseValues(data) // it has rendered
	return values
}

// fillBlanks returns a text for each value that a chart leaves blank, which its installer may set.
func fillBlanks(values helm.Values) helm.Values {
	filled := helm.Values{}
	for key, value := range values {
		if nested, isMap := value.(helm.Values); isMap {
			if blanks := fillBlanks(nested); len(blanks) > 0 {
				filled[key] = blanks
			}
		} else if value == nil || value == "" {
			filled[key] = "blank"
		}
	}
	return filled
}

// inferred marks an owner that a chart may make otherwise with the values that its installer gives it.
func inferred(m *repograph.Manifest) *repograph.Manifest {
	marked := *m
	marked.Inferred = repograph.InstalledWithValues
	return &marked
}
