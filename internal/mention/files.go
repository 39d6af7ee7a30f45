package mention

import (
	"path"
	"regexp"
	"strings"
	"sync"

	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// maxFileSize is the size past which a file is taken to be generated, and is not searched.
const maxFileSize = 512 << 10

// format says which parser reads a file.
type format int

const (
	notSearched format = iota
	markdownFormat
	yamlFormat
	// commentedFormat is any other language whose comments start with #.
	commentedFormat
	// The formats from here on hold commands that run.
	shellFormat
	// shebangFormat is a shell script if its first line says so.
	shebangFormat
	makeFormat
	justFormat
	taskFormat
	actionsFormat
	pipelineFormat
	helmfileFormat
)

func (f format) runs() bool { return f >= shellFormat }

var (
	// record matches a changelog, a decision record, a post-mortem, a finished plan or a dated note: each tells how things were.
	record       = regexp.MustCompile(`(?i)(^|/)(\.?(change-?logs?|changes|changesets?|history|news|release[-_]?notes|adrs?|post-?mortems?)(/|\.\w+$)|\.?(done|completed|archived?|archives|incidents|\d{4}-(q[1-4]|\d\d(-\d\d)?))/.*\.mdx?$|(changelog|\d{4}-\d\d-\d\d)[^/]*$)`)
	shellShebang = regexp.MustCompile(`^#!.*[/ ](ba|da|k|z|a)?sh\b`)
	actionsFile  = regexp.MustCompile(`^\.(github|gitea|forgejo)/workflows/|(^|/)action\.ya?ml$`)
	pipelineFile = regexp.MustCompile(`\.gitlab-ci\.|^\.(gitlab|gitlab-ci|woodpecker|drone|circleci|buildkite)[./]`)
)

func formatOf(file tree.File) format {
	name := strings.ToLower(path.Base(file.Path))
	extension := path.Ext(name)
	switch {
	case file.Symlink || file.Submodule:
		return notSearched
	case sourcefile.IsHelmfile(file.Path):
		return helmfileFormat
	case extension == ".yaml" || extension == ".yml":
		return yamlFormatOf(file.Path, name)
	case name == "makefile" || name == "gnumakefile" || extension == ".mk":
		return makeFormat
	case name == "justfile" || extension == ".justfile" || extension == ".just":
		return justFormat
	}
	switch extension {
	case ".md", ".markdown", ".mdx":
		if record.MatchString(file.Path) {
			return notSearched
		}
		return markdownFormat
	case ".sh", ".bash", ".zsh", ".ksh", ".envrc":
		return shellFormat
	case ".py", ".tf", ".hcl", ".toml":
		return commentedFormat
	case "":
		return shebangFormat
	}
	if file.Executable {
		return shebangFormat
	}
	return notSearched
}

func yamlFormatOf(file, name string) format {
	switch {
	case strings.HasPrefix(name, "taskfile.") || strings.HasPrefix(file, ".taskfiles/"):
		return taskFormat
	case file[0] != '.' && !strings.HasPrefix(name, "action.") && !strings.Contains(name, ".gitlab-ci."):
		return yamlFormat // nearly every file, so spare it the regular expressions
	case actionsFile.MatchString(file):
		return actionsFormat
	case pipelineFile.MatchString(file):
		return pipelineFormat
	}
	return yamlFormat
}

// Cache keeps the last version of each file, and what history said, from one search to the next.
// The zero value is ready. Searches that share one take turns.
type Cache struct {
	mutex   sync.Mutex
	files   map[string]*cachedFile
	history history
}

type cachedFile struct {
	id, content string
	format      format
	// searched is the part of content that can hold a mention.
	searched string
	scan     *scan
}

// files reads one tree through a cache.
type files struct {
	tree  *tree.Tree
	cache *Cache
}

// open returns a file's text, which is empty if it is absent, unreadable or too large.
func (f files) open(name string) *cachedFile {
	file, _ := f.tree.File(name)
	if cached := f.cache.files[name]; cached != nil && cached.id == file.ID {
		return cached
	}
	opened := &cachedFile{id: file.ID}
	data, err := f.tree.ReadFile(name)
	if err != nil || len(data) > maxFileSize {
		return opened
	}
	opened.content, opened.format = normalize(data), formatOf(file)
	opened.searched = opened.content
	switch opened.format {
	case shebangFormat:
		opened.format = shellFormat
		if !shellShebang.MatchString(opened.content) {
			opened.format, opened.searched = notSearched, ""
		}
	case yamlFormat:
		if isIncludedTaskfile(opened.content) {
			opened.format = taskFormat
			break
		}
		fallthrough
	case commentedFormat:
		opened.searched = afterHashes(opened.content)
	}
	if f.cache.files == nil {
		f.cache.files = map[string]*cachedFile{}
	}
	f.cache.files[name] = opened
	return opened
}

// afterHashes returns the end of each line that has a #.
func afterHashes(content string) string {
	var tails strings.Builder
	for found := true; found; {
		var tail string
		if _, content, found = strings.Cut(content, "#"); found {
			tail, content, _ = strings.Cut(content, "\n")
			tails.WriteString(tail + "\n")
		}
	}
	return tails.String()
}

// scan parses a file, unless it and all that it includes are as they were last time.
func (f files) scan(name string) *scan {
	file := f.open(name)
	if file.scan == nil || !f.holds(file.scan.inputs) {
		file.scan = scanFile(f, name)
	}
	return file.scan
}

func (f files) holds(inputs map[string]string) bool {
	for name, id := range inputs {
		if file, _ := f.tree.File(name); file.ID != id {
			return false
		}
	}
	return true
}
