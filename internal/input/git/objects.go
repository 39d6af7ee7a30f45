package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// objectStore reads objects through one `git cat-file --batch`, and keeps the blobs by ID.
type objectStore struct {
	git   runner
	blobs sync.Map // of IDs to blobs

	mu      sync.Mutex
	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	closed  bool
}

type blob struct {
	content []byte
	err     error
}

func newObjectStore(git runner) *objectStore { return &objectStore{git: git} }

func (s *objectStore) readFile(file tree.File) ([]byte, error) {
	known, ok := s.blobs.Load(file.ID)
	if !ok {
		_, content, err := s.read(file.ID)
		known, _ = s.blobs.LoadOrStore(file.ID, blob{content, err})
	}
	found := known.(blob)
	if found.err != nil {
		return nil, unreadable(file, found.err)
	}
	return checkContent(file, found.content)
}

// read returns the object that a name, in any of git's spellings, stands for.
func (s *objectStore) read(name string) (id string, content []byte, err error) {
	if strings.ContainsAny(name, "\r\n\x00") {
		return "", nil, errAbsent
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.start(); err != nil {
		return "", nil, err
	}
	id, content, err = s.ask(name)
	if err != nil && !errors.Is(err, errAbsent) {
		// Either git has died or a large object is on its way. The next read starts afresh.
		s.stop()
	}
	return id, content, err
}

func (s *objectStore) ask(name string) (string, []byte, error) {
	if _, err := io.WriteString(s.in, name+"\n"); err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := s.out.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	fields := strings.Fields(header) // ID TYPE SIZE, or NAME missing
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return "", nil, errAbsent
	}
	if size > tree.MaxFileSize {
		return "", nil, errTooLarge
	}
	content := make([]byte, size+1) // a newline follows
	if _, err := io.ReadFull(s.out, content); err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	return fields[0], content[:size:size], nil
}

func (s *objectStore) start() error {
	if s.closed {
		return errors.New("the repository is closed")
	}
	if s.process != nil {
		return nil
	}
	process := s.git.command("cat-file", "--batch")
	in, err := process.StdinPipe()
	if err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.in, s.out = process, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (s *objectStore) stop() {
	if s.process != nil {
		// It has written nothing that could be lost, so how it ends does not matter.
		_, _ = s.in.Close(), s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

func (s *objectStore) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	s.closed = true
}
