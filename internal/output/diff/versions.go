package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/mask"
)

// Upgrade is an image or a chart that goes from one version to another.
type Upgrade struct {
	// Kind is "image" or "chart".
	Kind, Name, From, To string
	// Users are the objects that change, sorted.
	Users []string
}

// Upgrades returns the versions that the change alters, charts first.
func (d *Diff) Upgrades() []Upgrade {
	var upgrades []Upgrade
	position := map[[4]string]int{}
	for _, s := range d.steps {
		for _, e := range s.edits() {
			u, found := upgradeIn(s, e)
			if !found {
				continue
			}
			key := [4]string{u.Kind, u.Name, u.From, u.To}
			if _, known := position[key]; !known {
				position[key], upgrades = len(upgrades), append(upgrades, u)
			}
			if users := &upgrades[position[key]].Users; !slices.Contains(*users, s.id.Short()) {
				*users = append(*users, s.id.Short())
			}
		}
	}
	slices.SortStableFunc(upgrades, func(a, b Upgrade) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return upgrades
}

func upgradeIn(s *step, e *edit) (Upgrade, bool) {
	from, wasText := e.before.scalar()
	to, isText := e.after.scalar()
	if !wasText || !isText || e.firstLine > 0 {
		return Upgrade{}, false
	}
	document := s.compare().after
	sibling := func(at *path, key string) string {
		mapping, _ := at.parent.indexed().ValueIn(document).(fields)
		text, _ := mapping[key].(string)
		return text
	}
	u := Upgrade{Kind: "chart", From: from, To: to}
	switch key := e.at.key; {
	case key == "image" || key == "imageName":
		var oldName string
		oldName, u.From = splitImage(from)
		u.Name, u.To = splitImage(to)
		if u.Kind = "image"; oldName != u.Name {
			u.From = from
		}
	case key == "tag" && sibling(e.at, "repository") != "":
		u.Kind, u.Name = "image", sibling(e.at, "repository")
	case key == "version" || key == "targetRevision":
		u.Name = sibling(e.at, "chart")
	case s.id.Kind == "OCIRepository" && e.at.parentKey() == "ref":
		u.Name = strings.TrimPrefix(sibling(e.at.parent, "url"), "oci://")
	}
	u.Name, u.From, u.To = mask.Untag(u.Name, nil), shortDigest(u.From), shortDigest(u.To)
	return u, u.Name != ""
}

// splitImage returns an image's name, and its tag with any digest.
func splitImage(image string) (name, version string) {
	start := strings.LastIndexByte(image, '/') + 1
	if i := strings.IndexAny(image[start:], ":@"); i >= 0 {
		return image[:start+i], strings.TrimPrefix(image[start+i:], ":")
	}
	return image, "latest"
}

func shortDigest(version string) string {
	const shown = len("sha256:") + 7
	if i := strings.Index(version, "sha256:"); i >= 0 && len(version) > i+shown {
		version = version[:i+shown]
	}
	return mask.Untag(version, nil)
}
