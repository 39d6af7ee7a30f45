package split

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Confirmation is a command that only reads, and what it prints in some clusters once a step is live.
type Confirmation struct {
	Clusters        []string
	Command, Expect string
}

// confirmations returns one command for each cluster, or for several if it is the same in them.
func confirmations(signs []controller.Sign) []Confirmation {
	byCluster := map[string][]controller.Sign{}
	for _, sign := range distinct(signs) {
		byCluster[sign.Object.Cluster] = append(byCluster[sign.Object.Cluster], sign)
	}
	var all []Confirmation
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		command, expect := commandFor(byCluster[cluster])
		i := slices.IndexFunc(all, func(c Confirmation) bool { return c.Command == command && c.Expect == expect })
		if i < 0 {
			i, all = len(all), append(all, Confirmation{Command: command, Expect: expect})
		}
		all[i].Clusters = append(all[i].Clusters, cluster)
	}
	return all
}

// query is one run of kubectl: a path in some objects of one namespace.
type query struct {
	namespace, path string
	objects         []repograph.ID
	expected        []string
}

func commandFor(signs []controller.Sign) (command, expect string) {
	var queries []*query
	for _, sign := range signs {
		i := slices.IndexFunc(queries, func(q *query) bool {
			// If some must find a value and others none, the output would not tell which did.
			isAlike := q.path == sign.Path && (len(q.expected) == 0) == (sign.Expect == "")
			return isAlike && q.path != "" && q.namespace == sign.Object.Namespace
		})
		if i < 0 {
			i, queries = len(queries), append(queries, &query{namespace: sign.Object.Namespace, path: sign.Path})
		}
		queries[i].objects = append(queries[i].objects, sign.Object)
		if sign.Expect != "" {
			queries[i].expected = append(queries[i].expected, unknown.Display(sign.Expect))
		}
	}
	var commands, lines []string
	for _, q := range queries {
		command, line := q.spell(len(queries) > 1)
		commands, lines = append(commands, command), append(lines, line)
	}
	return strings.Join(commands, " && "), strings.Join(lines, "\n")
}

// spell returns the command and its output. Where nothing must be found it prints a label too, as no output could mean anything.
func (q *query) spell(endsLine bool) (command, output string) {
	words, path := []string{"kubectl"}, q.path
	if q.namespace != "" {
		words = append(words, "-n", quote(q.namespace))
	}
	words = append(words, "get")
	switch first := q.objects[0]; {
	case q.path == "":
		words, path = append(words, resourceOf(first), "--field-selector", "metadata.name="+quote(first.Name)), ".items[*].metadata.name"
	case len(q.objects) == 1 && !strings.HasPrefix(first.Name, "-"):
		words = append(words, resourceOf(first), quote(first.Name))
	default:
		for _, id := range q.objects {
			words = append(words, resourceOf(id)+"/"+quote(id.Name))
		}
		if len(q.objects) > 1 {
			path = ".items[*]" + path
		}
	}
	template, output := "{"+path+"}", strings.Join(q.expected, " ")
	if output == "" {
		template, output = "found=["+template+"]", "found=[]"
	}
	if endsLine {
		template += `{"\n"}`
	}
	return strings.Join(append(words, "-o", "jsonpath="+quote(template)), " "), output
}

// resourceOf names a kind as kubectl takes it, with its group where another may have that kind too.
func resourceOf(id repograph.ID) string {
	name := strings.ToLower(id.Kind)
	if strings.Contains(id.Group, ".") && id.GroupKind() != repograph.Kustomization && id.GroupKind() != repograph.HelmRelease {
		name += "." + id.Group
	}
	return quote(strings.TrimLeft(name, "-"))
}

// quote makes one word of the shell from a repository's text.
func quote(text string) string {
	quoted, _ := syntax.Quote(unknown.Display(text), syntax.LangBash) // it fails only for a NUL
	return cmp.Or(quoted, "''")
}
