package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// kustomized renders a source with Argo CD's own kustomize.
func (f sourceFolder) kustomized() memo.Build {
	if failure := f.keySetTwice(); failure != nil {
		return memo.Failed(*failure)
	}
	build := f.kustomization(f.at, f.kustomizeSpec(f.dir, f.source))
	if len(build.NeededFlags) > 0 && !f.owner.Assumed {
		f.checkBuildOptions(build.NeededFlags)
	}
	return build
}

// checkBuildOptions refuses a build that needs a flag which Argo CD does not pass. Where neither git nor
// an import shows Argo CD's settings, a repository that needs a flag is taken to have it.
func (f sourceFolder) checkBuildOptions(needed []memo.NeededFlag) {
	key := buildOptionsSetting
	if version := f.source.Kustomize.Version; version != "" {
		key += "." + version
	}
	options := f.setting(key)
	for _, need := range needed {
		// A flag and its value may be joined by a space or by an equals sign, so the last word is looked for.
		word := need.Flag[strings.LastIndexByte(need.Flag, ' ')+1:]
		hasFlag := func(value string) bool { return strings.Contains(strings.ReplaceAll(value, "_", "-"), word) }
		if !options.isSeen || options.mayBe(hasFlag) {
			continue
		}
		premise := options.premise
		premise.Subject = key + " " + need.Flag
		if deployed := f.deployed(); deployed != nil && deployed.setting(key).mayBe(hasFlag) {
			premise.Answer = repograph.Yes // the change itself takes it away
		}
		failure := need.Failure
		failure.Message += fmt.Sprintf(", which needs %s in %s", need.Flag, key)
		failure.Help = fmt.Sprintf("first add `%s` to %s in %s", need.Flag, key, settingsMap)
		f.refuse(*f.at.place(memo.Failed(failure), f.source.field+".path").Failure, premise)
	}
}

// keySetTwice finds a label or annotation that both the source and its kustomization file set.
// Argo CD adds it with kustomize edit, which overwrites one only when it is forced to.
func (f sourceFolder) keySetTwice() *repograph.Failure {
	o := f.source.Kustomize
	if len(o.CommonLabels)+len(o.CommonAnnotations) == 0 {
		return nil
	}
	name, _ := kustomize.File(f.view, f.dir)
	data, _ := f.view.ReadFile(name)
	var file types.Kustomization
	_ = yaml.Unmarshal(data, &file) // the build reports a file that can't be read

	//nolint:staticcheck // kustomize edit writes to the deprecated field
	labels := file.CommonLabels
	if o.LabelWithoutSelector {
		labels = map[string]string{}
		for _, entry := range file.Labels {
			if !entry.IncludeSelectors && entry.IncludeTemplates == o.LabelIncludeTemplates {
				maps.Copy(labels, entry.Pairs)
			}
		}
	}
	twice := func(what, option string, added, written map[string]string) *repograph.Failure {
		for _, key := range slices.Sorted(maps.Keys(added)) {
			if _, isWritten := written[key]; isWritten {
				return &repograph.Failure{
					Message: fmt.Sprintf("both its source and %s set the %s %s", name, what, key), Path: f.view.Source(name), Text: key,
					Help: fmt.Sprintf("set it in one place, or set `%s: true` under `%s.kustomize`", option, f.source.field),
				}
			}
		}
		return nil
	}
	if failure := twice("label", "forceCommonLabels", o.CommonLabels, labels); failure != nil && !o.ForceCommonLabels {
		return failure
	}
	if o.ForceCommonAnnotations {
		return nil
	}
	return twice("annotation", "forceCommonAnnotations", o.CommonAnnotations, file.CommonAnnotations)
}
