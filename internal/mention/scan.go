package mention

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxWork bounds one file's scan. A byte that is parsed or expanded costs 1.
const (
	maxWork       = 16 << 20
	statementCost = 64
	parseCost     = 256
)

const maxPathLength = 1024

// scan is all that one file says about names and paths, whether or not they exist.
type scan struct {
	// sources are the file and those that it includes.
	sources []source
	// inputs has the ID of each file that it looked for, which is empty for an absent one.
	inputs map[string]string
	names  []nameUse
	paths  []pathUse
	// patterns are the paths that have a parameter or a glob, in full. Paths has the directory before it.
	patterns []pathUse
	// operands counts, for each piece of text, how often a program got it as something other than a name.
	operands map[position]int
}

// need says what a line expects of the thing that it names. A later value outranks an earlier one.
type need int

const (
	// named is prose, or text that no known command reads.
	named need = iota
	// needed is an operand of a command that fails without it.
	needed
	// probed is an object that a script asks after, and can do without.
	probed
	// retired is an object that a command deletes or insists on, which may be just why it is named.
	retired
	// optional is a path whose absence the script allows for.
	optional
	// absent is a path that the script removes or expects to be gone.
	absent
	// created is made by the command.
	created
)

// nameUse is one command's mention of an owner.
type nameUse struct {
	kind repograph.GroupKind
	// namespace is empty where the command leaves it to the context.
	namespace string
	name      text
	need      need
	// runs is false in Markdown and comments.
	runs bool
	// label is the key of the selector that holds the name, if one does.
	label   string
	command position
}

// pathUse is text that may be a path.
type pathUse struct {
	// path starts with top if its place is certain, and with unknown if only its end is.
	// Otherwise it is relative to the top, to the file, or to a directory between them.
	path text
	need need
	// prose is set where a reader, who can do with the last segments, looks it up.
	prose bool
	// partial is set where a glob or an unknown part follows.
	partial bool
	runs    bool
	// end is where the last byte is written.
	command, end position
}

func (s *scan) source(at position) source {
	i := len(s.sources) - 1
	for s.sources[i].start > at {
		i--
	}
	return s.sources[i]
}

// scanner fills a scan.
type scanner struct {
	*scan
	files files
	file  source
	work  int
	seen  map[useKey]bool
	// operandEnds has the end of each path that a command's own use explains.
	operandEnds map[position]bool
}

type useKey struct {
	value       string
	first, last position
	need        need
}

func scanFile(f files, name string) *scan {
	s := &scanner{
		scan:  &scan{inputs: map[string]string{}, operands: map[position]int{}},
		files: f, seen: map[useKey]bool{}, operandEnds: map[position]bool{},
	}
	s.file = s.include(name)
	switch f.open(name).format {
	case markdownFormat:
		s.markdown()
	case yamlFormat:
		s.yamlComments()
	case commentedFormat:
		s.lineComments(s.file.text())
	case shellFormat:
		s.newShell(made(".")).runFile(s.file)
	case makeFormat:
		s.makefile()
	case justFormat:
		s.justfile()
	case taskFormat:
		s.taskfile()
	case actionsFormat:
		s.actions()
	case pipelineFormat:
		s.pipeline()
	case helmfileFormat:
		s.helmfile()
	}
	isExplained := func(use pathUse) bool { return use.prose && use.need == named && s.operandEnds[use.end] }
	s.paths, s.patterns = slices.DeleteFunc(s.paths, isExplained), slices.DeleteFunc(s.patterns, isExplained)
	return s.scan
}

// include adds a file to the scan. Its content is empty if there is none.
func (s *scanner) include(name string) source {
	start := position(1)
	for _, included := range s.sources {
		if included.path == name {
			return included
		}
		start += position(len(included.content)) + 1
	}
	file := s.files.open(name)
	s.inputs[name] = file.id
	included := source{name, file.content, start}
	if file.content != "" || len(s.sources) == 0 {
		s.sources = append(s.sources, included)
		s.spend(len(file.content))
	}
	return included
}

// locate includes the file that a path stands for.
func (s *scanner) locate(written string) (source, bool) {
	for _, r := range readings(written, s.file.path) {
		if included := s.include(r.name); included.content != "" {
			return included, true
		}
	}
	return source{}, false
}

// spend reports whether the scan may go on.
func (s *scanner) spend(work int) bool {
	s.work += work
	return s.work < maxWork
}

// isNew reports whether a use is yet to be recorded. One that is written nowhere never is.
func (s *scanner) isNew(t text, qualifier string, n need) bool {
	if t.start() == 0 {
		return false
	}
	key := useKey{qualifier + t.s, t.start(), t.at[len(t.at)-1], n}
	seen := s.seen[key]
	s.seen[key] = true
	return !seen
}

func (s *scanner) addName(use nameUse) {
	if use.name.known() && s.isNew(use.name, use.kind.Kind+use.namespace+"/", use.need) {
		use.name = use.name.clone()
		s.names = append(s.names, use)
	}
}

func (s *scanner) addPath(use pathUse) {
	if use.path.s == "" {
		return
	}
	use.end = use.path.at[len(use.path.at)-1]
	if use.runs && use.end != 0 {
		s.operandEnds[use.end] = true
	}
	s.addPattern(use)
	if literal := literalPart(use.path); s.isNew(literal, strconv.FormatBool(use.prose), use.need) {
		use.path, use.partial = literal.clone(), literal.s != use.path.s
		s.paths = append(s.paths, use)
	}
}

// literalPart returns the directory that comes before a glob or an unknown part of a path, or nothing
// if the path is not in the repository.
func literalPart(t text) text {
	if len(t.s) > maxPathLength || strings.ContainsAny(t.s, ":\n") {
		return text{}
	}
	head := 0
	switch {
	case strings.HasPrefix(t.s, top+"/"):
		head = len(top) + 1
	case strings.HasPrefix(t.s, anyText+"/"):
		head = len(anyText) + 1
	case strings.IndexAny(t.s, "/~-") == 0:
		return text{}
	}
	if i := strings.IndexAny(t.s[head:], anyText+"*?[{<$%"); i >= 0 {
		t = t.slice(0, strings.LastIndexByte(t.s[:head+i], '/')+1)
	}
	if strings.Trim(t.s[head:], "./") == "" {
		return text{}
	}
	return t
}

// reading is a path of the repository that some text can stand for, if it starts from dir.
type reading struct{ dir, name string }

// readings returns what a pathUse's path can stand for, the likeliest first.
func readings(written, file string) []reading {
	var found []reading
	add := func(dir, rest string) {
		if name, inside := tree.Join(dir, rest); inside {
			found = append(found, reading{dir, name})
		}
	}
	if rest, certain := strings.CutPrefix(written, top); certain {
		add(".", rest)
	} else if written != "" && written[0] != '/' && !strings.Contains(written, anyText) {
		add(".", written)
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if add(dir, written); strings.HasPrefix(written, "../") {
				break
			}
		}
	}
	return found
}

// dirOf returns the absolute directory of a file of the repository.
func dirOf(file string) text { return made(path.Dir(top + "/" + file)) }

// within resolves a path against a working directory.
func within(dir, t text) text {
	if dir.s == "." || strings.IndexAny(t.s, "/~-"+anyText) == 0 || t.s == "" {
		return t
	}
	return concat(dir, made("/"), t)
}
