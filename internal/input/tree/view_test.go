package tree

import (
	"slices"
	"strings"
	"testing"
)

// linked makes a tree in which content that starts with "-> " is a symlink.
func linked(contents map[string]string) *Tree {
	var files []File
	for name, content := range contents {
		files = append(files, File{Path: name, Source: name, ID: content, Symlink: strings.HasPrefix(content, "-> ")})
	}
	return New(files, func(f File) ([]byte, error) { return []byte(strings.TrimPrefix(f.ID, "-> ")), nil })
}

func TestSymlinksStayInsideAndEnd(t *testing.T) {
	files := linked(map[string]string{
		"real/a": "text", "file": "-> real/a", "dir": "-> real", "deep/up": "-> ../dir",
		"outside": "-> ../real/a", "absolute": "-> /real/a", "ping": "-> pong", "pong": "-> ping", "grow": "-> grow/x",
	})
	for name, want := range map[string]string{
		"file": "text", "dir/a": "text", "deep/up/a": "text",
		"outside": "", "absolute": "", "ping": "", "grow": "", "../real/a": "", "/real/a": "", "real/a/b": "",
	} {
		if got, _ := NewView(files, nil).ReadFile(name); string(got) != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestInputsAreRepositoryPaths(t *testing.T) {
	view := NewView(linked(map[string]string{"k8s/a": "1", "k8s/link": "-> a", "k8s/unread": "2", "k8s0": "3"}).Sub("k8s"), nil)
	if _, err := view.ReadFile("link"); err != nil {
		t.Fatal(err)
	}
	if got := view.Inputs(); !slices.Equal(got, []string{"k8s/a", "k8s/link"}) {
		t.Errorf("inputs are %v", got)
	}
	if got := view.Source("gone/x"); got != "k8s/gone/x" {
		t.Errorf("an absent path is placed at %s", got)
	}
}
