package vet

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
)

// UnreadConfigs names each file that seems meant as the config and is not read.
func (s *Session) UnreadConfigs() []string {
	if s.options.ConfigFile != "" {
		return nil // whoever names a config knows where they are
	}
	var notices []string
	for _, file := range s.Pair.Head.Files() {
		if file.Path != config.FileName && s.looksLikeConfig(file.Path) {
			notices = append(notices, file.Path+" is not read: the config is "+config.FileName+
				" at the top of the repository, or the file given with --config")
		}
	}
	_, err := os.Lstat(filepath.Join(s.Pair.Top, config.FileName))
	if err == nil && !s.Pair.Head.Exists(config.FileName) && !s.Pair.Base.Exists(config.FileName) {
		notices = append(notices, config.FileName+" is not read, as it is not in the revision that is checked: add it to git, or give it with --config")
	}
	return notices
}

func (s *Session) looksLikeConfig(file string) bool {
	const product = "gitopsvet"
	name, folder := lettersOf(path.Base(file)), lettersOf(path.Base(path.Dir(file)))
	if !strings.HasPrefix(name, product) && folder != product {
		return false
	}
	if s.Config.Excluded(file) || s.isFixture(file) {
		return false
	}
	if strings.HasPrefix(path.Base(file), ".") && strings.HasPrefix(name, product) {
		return true
	}
	// Without the dot, it may as well be a workflow, a script or a manifest.
	data, _ := s.Pair.Head.ReadFile(file)
	_, err := s.parseConfig(file, data)
	return err == nil && len(config.Edits(nil, data)) > 0
}

// isFixture reports whether a file lies among tests or examples, and outside the directory that was named.
func (s *Session) isFixture(file string) bool {
	named, _ := filepath.Abs(s.options.Dir)  // it has been opened
	isHidden := strings.HasPrefix(file, ".") // such as .github
	return !isHidden && discover.Skips(file) && named != filepath.Join(s.Pair.Top, path.Dir(file))
}

var withoutSeparators = strings.NewReplacer(".", "", "-", "", "_", "")

func lettersOf(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }
