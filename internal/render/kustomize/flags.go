package kustomize

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/memo"
)

// The flags of kustomize build that a kustomization may need. The library runs as if it had them all.
const (
	helmFlag         = "--enable-helm"
	pluginsFlag      = "--enable-alpha-plugins"
	unrestrictedFlag = "--load-restrictor LoadRestrictionsNone"
)

// need records that an entry of the layer takes a flag, unless an earlier one does too.
func (e *entries) need(flag, entry, what string) {
	if !slices.ContainsFunc(e.neededFlags, func(known memo.NeededFlag) bool { return known.Flag == flag }) {
		e.neededFlags = append(e.neededFlags, memo.NeededFlag{Flag: flag, Failure: *e.failAt(entry, "its kustomization %s", what)})
	}
}

// noteOutsideFile records a file that is not in or below the layer's directory. A directory may be anywhere.
func (e *entries) noteOutsideFile(entry string) {
	if entry == "" || isRemote(entry) {
		return
	}
	if full := path.Join(e.layer.dir, entry); !strings.HasPrefix(full, e.layer.dir+"/") && !e.files.IsDir(full) && e.files.source(full) != "" {
		e.need(unrestrictedFlag, entry, "reads "+entry+" from outside its directory")
	}
}

// noteCharts records what the layer's helmCharts need.
func (e *entries) noteCharts() {
	for _, chart := range e.layer.HelmCharts {
		e.need(helmFlag, "helmCharts", "has helmCharts")
		for _, file := range append([]string{chart.ValuesFile}, chart.AdditionalValuesFiles...) {
			e.noteOutsideFile(file)
		}
	}
}
