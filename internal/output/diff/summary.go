package diff

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/screen"
)

// Summary says in a few words what changes, and where: "3 images change in clusters/prod".
func (d *Diff) Summary() string {
	var clusters []string
	objects := 0
	for _, s := range d.steps {
		if s.action != ignore {
			clusters, objects = append(clusters, s.id.Cluster), objects+1
		}
	}
	if objects == 0 {
		return "Nothing changes in any cluster"
	}
	where := clusters[0]
	if clusters = slices.Compact(clusters); len(clusters) > 1 {
		where = screen.Count(len(clusters), "cluster")
	}
	what, n := d.countUpgrades()
	if n == 0 {
		what, n = screen.Count(objects, "object"), objects
	}
	if n == 1 {
		return what + " changes in " + where + d.deletions()
	}
	return what + " change in " + where + d.deletions()
}

// countUpgrades returns "1 chart and 2 images", and their sum.
func (d *Diff) countUpgrades() (text string, n int) {
	upgrades, counts := d.Upgrades(), map[string]int{}
	for _, upgrade := range upgrades {
		counts[upgrade.Kind]++
	}
	var parts []string
	for _, kind := range []string{"chart", "image"} {
		if counts[kind] > 0 {
			parts = append(parts, screen.Count(counts[kind], kind))
		}
	}
	return strings.Join(parts, " and "), len(upgrades)
}

// deletions returns ", with 2 objects deleted", or nothing.
func (d *Diff) deletions() string {
	n := 0
	for _, s := range d.steps {
		if s.action == remove && s.successor == nil {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return ", with " + screen.Count(n, "object") + " deleted"
}
