// Package remote downloads the charts, repositories and files that renders ask for, and keeps
// them in a store that renders read with no network.
package remote

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Store is the downloads in a cache folder. Each is one zip file named after its SHA-256, and is
// never unpacked; each source has a record that names its download. Files are written whole and
// then renamed, so processes can share a store and be killed. It is safe for concurrent use.
type Store struct {
	dir     string
	entries sync.Map
	// recordPaths has the file of each source that was asked for, as a large repository asks for the same ones often.
	recordPaths sync.Map
	// stale picks the sources whose records are hidden until this process writes or confirms them.
	stale func(repograph.Remote) bool
	// hidesRerouted does the same for the records that are marked Rerouted.
	hidesRerouted bool
}

// record is what the last fetch of a source found.
type record struct {
	// Resolved is the version or commit that the source's range or ref stood for.
	Resolved string `json:"resolved,omitempty"`
	SHA256   string `json:"sha256,omitempty"`
	Failure  string `json:"failure,omitempty"`
	// Absence is set, along with Failure, when the source was proved not to exist.
	Absence *AbsentError `json:"absence,omitempty"`
	// OCILink is the oci:// URL that an HTTP repository's index gave for the chart.
	OCILink string `json:"ociLink,omitempty"`
	// Rerouted is set when it was fetched in CI for a change that brought mirrors of its own.
	Rerouted bool `json:"rerouted,omitempty"`
}

type entry struct {
	record
	stamp string
	open  func() (*tree.Tree, error)
}

// file is one file of a download. Its mode is zero, fs.ModeSymlink, or leftOut.
type file struct {
	name string
	data []byte
	mode fs.FileMode
}

// leftOut marks a submodule or a file that is too large. It has no content, and a render that needs it is a gap.
const leftOut = fs.ModeNamedPipe

var errDamaged = errors.New("its download is damaged; run gitopsvet fetch")

// NewStore returns the store in a cache folder, which need not exist.
func NewStore(cacheDir string) *Store {
	return &Store{dir: filepath.Join(cacheDir, "remote")}
}

// Digest changes whenever the answer of Open does.
func (s *Store) Digest(source repograph.Remote) string { return s.entry(source).stamp }

// Open returns a download's files, or says why there is none.
func (s *Store) Open(source repograph.Remote) (*tree.Tree, error) { return s.entry(source).open() }

// Refresh makes the store answer as if it were empty, until each source is fetched again.
// It must be called before any render.
func (s *Store) Refresh() { s.stale = func(repograph.Remote) bool { return true } }

// Update is Refresh for the sources that can move: ranges, branches, floating tags and files.
func (s *Store) Update() { s.stale = canMove }

// HideRerouted is Refresh for what an earlier change's own mirrors supplied, which proves nothing of the source itself.
func (s *Store) HideRerouted() { s.hidesRerouted = true }

// IsOutdated reports whether a source that can move was downloaded longer ago than some time.
func (s *Store) IsOutdated(source repograph.Remote, maxAge time.Duration) bool {
	if !canMove(source) || s.entry(source).SHA256 == "" {
		return false
	}
	info, err := os.Stat(s.recordPath(source))
	return err == nil && time.Since(info.ModTime()) > maxAge
}

func (s *Store) recordDir(kind repograph.RemoteKind) string {
	if kind == repograph.RemoteImage {
		return filepath.Join(s.dir, "missing-images")
	}
	return filepath.Join(s.dir, "sources")
}

func (s *Store) recordPath(source repograph.Remote) string {
	source = Normalize(source)
	address := tree.WithoutCredentials(source.URL)
	key := fmt.Appendf(nil, "%q %q %q %q%s", source.Kind, address, source.Name, source.Version, source.Match)
	key = fmt.Appendf(key, " %q %q %t", source.TagPrefix, tree.WithoutCredentials(source.File), source.NeedsLogin)
	return filepath.Join(s.recordDir(source.Kind), tree.Digest(key)+".json")
}

func (s *Store) contentPath(sum string) string { return filepath.Join(s.dir, "content", sum+".zip") }

func (s *Store) entry(source repograph.Remote) *entry {
	cached, ok := s.recordPaths.Load(source)
	if !ok {
		cached, _ = s.recordPaths.LoadOrStore(source, s.recordPath(source))
	}
	name := cached.(string)
	known, ok := s.entries.Load(name)
	if !ok {
		found := notFetched()
		if s.stale == nil || !s.stale(source) {
			found = s.readEntry(name)
		}
		if found.Rerouted && s.hidesRerouted {
			found = notFetched()
		}
		known, _ = s.entries.LoadOrStore(name, found)
	}
	return known.(*entry)
}

func notFetched() *entry {
	return &entry{open: func() (*tree.Tree, error) { return nil, tree.ErrNotFetched }}
}

func (s *Store) readEntry(name string) *entry {
	e := notFetched()
	data, err := os.ReadFile(name)
	if err != nil || json.Unmarshal(data, &e.record) != nil {
		return notFetched()
	}
	if e.Failure != "" {
		cause := fmt.Errorf("%w: %s", tree.ErrFetchFailed, e.Failure)
		if e.Absence != nil {
			cause = missingError(e.Failure)
		}
		e.stamp = cause.Error()
		e.open = func() (*tree.Tree, error) { return nil, cause }
	} else if info, err := os.Stat(s.contentPath(e.SHA256)); err == nil {
		// The time tells a new download from the damaged one that a cached build read.
		e.stamp = fmt.Sprint(e.SHA256, info.Size(), info.ModTime().Unix())
		e.open = sync.OnceValues(func() (*tree.Tree, error) { return s.readContent(e.SHA256) })
	}
	return e
}

func (s *Store) readContent(sum string) (*tree.Tree, error) {
	data, err := os.ReadFile(s.contentPath(sum))
	if err != nil || checksum(data) != sum {
		return nil, errDamaged
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errDamaged
	}
	files := make([]tree.File, len(archive.File))
	packed := make(map[string]*zip.File, len(files))
	for i, f := range archive.File {
		files[i] = tree.File{
			Path: f.Name, ID: sum + f.Name,
			Symlink: f.Mode()&fs.ModeSymlink != 0, Submodule: f.Mode()&leftOut != 0,
		}
		packed[files[i].ID] = f
	}
	return tree.New(files, func(f tree.File) ([]byte, error) {
		content, err := packed[f.ID].Open()
		if err != nil {
			return nil, fmt.Errorf("%s %w: %w", f.Path, tree.ErrUnreadable, err)
		}
		defer content.Close()
		return io.ReadAll(content)
	}), nil
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// pack returns the same bytes for the same files.
func pack(files []file) ([]byte, error) {
	slices.SortStableFunc(files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		if !fs.ValidPath(f.name) || f.name == "." {
			return nil, fmt.Errorf("it holds a file with the unsafe name %q", f.name)
		}
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// save stores a download before the record that names it.
func (s *Store) save(source repograph.Remote, r record, packed []byte) error {
	r.SHA256 = checksum(packed)
	if _, err := s.readContent(r.SHA256); err != nil {
		if err := s.write(s.contentPath(r.SHA256), packed); err != nil {
			return err
		}
	}
	return s.remember(source, r)
}

// saveFailure records why a source can't be had, unless an earlier or concurrent fetch got it.
func (s *Store) saveFailure(source repograph.Remote, r record) error {
	name := s.recordPath(source)
	if earlier := s.readEntry(name); !earlier.Rerouted {
		if _, err := earlier.open(); err == nil {
			s.entries.Store(name, earlier)
			return nil
		}
	}
	return s.remember(source, r)
}

// forget removes a source's record, if it has one.
func (s *Store) forget(source repograph.Remote) error {
	name := s.recordPath(source)
	defer s.reload(name)
	return os.RemoveAll(name)
}

func (s *Store) remember(source repograph.Remote, r record) error {
	data, _ := json.Marshal(r) // it holds only strings and booleans
	name := s.recordPath(source)
	defer s.reload(name)
	return s.write(name, data)
}

func (s *Store) reload(name string) { s.entries.Store(name, s.readEntry(name)) }

func (s *Store) write(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	scratch, err := s.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	whole := filepath.Join(scratch, "file")
	if err := os.WriteFile(whole, data, 0o600); err != nil {
		return err
	}
	return os.Rename(whole, name)
}

// scratch makes a folder for work in progress, which the caller removes.
func (s *Store) scratch() (string, error) {
	parent := filepath.Join(s.dir, "partial")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// sweep removes the work that a killed fetch left, once no running one can own it.
func (s *Store) sweep() {
	parent := filepath.Join(s.dir, "partial")
	left, _ := os.ReadDir(parent) // it is absent before the first fetch
	for _, folder := range left {
		if info, err := folder.Info(); err == nil && time.Since(info.ModTime()) > 2*maxDuration {
			_ = os.RemoveAll(filepath.Join(parent, folder.Name())) // the next fetch tries again
		}
	}
}
