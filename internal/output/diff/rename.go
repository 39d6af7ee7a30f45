package diff

import (
	"regexp"

	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	// hashSuffix is what kustomize appends to the name of a generated ConfigMap or Secret.
	hashSuffix = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)
	// versionSuffix is a version, a revision or a digest at the end of a name.
	versionSuffix = regexp.MustCompile(`([-.](v|rc|alpha|beta)?\d+|-(rc|alpha|beta)|-[a-z0-9]*\d[a-z0-9]*)+$`)
)

// stemOf returns a name without its generated part. The name of an object that holds data has none.
func stemOf(graph *repograph.Graph, object *repograph.Object) string {
	name, kind := object.ID.Name, object.ID.GroupKind()
	holdsConfig := kind == repograph.ConfigMap || kind == repograph.Secret
	switch {
	case holdsConfig && hashSuffix.MatchString(name):
		return hashSuffix.ReplaceAllString(name, "")
	case holdsConfig || kind == repograph.Job || object.Manifest.NameVaries && !graph.Stateful(kind):
		return versionSuffix.ReplaceAllString(name, "")
	}
	return name
}

// pairGeneratedNames links each new object to the one that it succeeds: the only one that
// leaves its namespace and whose name has the same stem.
func pairGeneratedNames(graph *repograph.Graph, steps []*step) {
	leaving, arriving := map[repograph.ID][]*step{}, map[repograph.ID][]*step{}
	for _, s := range steps {
		key := s.id
		key.Name = stemOf(graph, s.object())
		switch {
		case s.action == create:
			arriving[key] = append(arriving[key], s)
		case s.after == nil && s.cause == nil && (s.action == remove || s.action == orphan):
			leaving[key] = append(leaving[key], s)
		}
	}
	for key, old := range leaving {
		if len(old) == 1 && len(arriving[key]) == 1 {
			old[0].successor = arriving[key][0]
			arriving[key][0].predecessor = old[0]
		}
	}
}
