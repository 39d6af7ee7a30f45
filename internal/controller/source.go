package controller

import (
	"path"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Sources tells which repository a source is. Discovery answers for every controller.
type Sources interface {
	// Locate may also go by related uses, which a template or a chart wrote beside this one.
	Locate(use SourceUse, related func() []SourceUse) Location
	// Holding returns the repository that holds a file, by the model's name for that file.
	Holding(file string) *Revision
}

// SourceUse is one owner's reading of a directory in a source.
type SourceUse struct {
	// URL is empty where the source is not in git. Name is set where the source is an object.
	URL, Name string
	Ref       string
	// Dir is the directory, as far as it is written out. It is "." where that tells nothing.
	Dir string
	// File declares the owner, or the root above it. An archive may hold only a directory above that file.
	File string
	// IsArchive is set for an OCI artifact or a bucket, whose URL says nothing about git.
	IsArchive bool
	// IsBootstrap is set for the source from which a controller was installed to read this repository.
	IsBootstrap bool
}

// Location is where the files of a source are.
type Location struct {
	// Revision is this repository, or one given with --with. It is nil for any other.
	Revision *Revision
	// Top is the directory at which the source's paths start.
	Top string
	// Assumptions says why, unless the URL is one of that repository's.
	Assumptions []repograph.Assumption
}

// Path returns the model's name for a directory of the source.
func (l Location) Path(dir string) string { return l.Revision.Path(path.Join(l.Top, dir)) }

// LiteralDir returns the part of a path that comes before any glob or placeholder.
func LiteralDir(written string) string {
	written = unknown.Display(written)
	if i := strings.IndexAny(written, "*?[{$<"); i >= 0 {
		written = path.Dir(written[:i] + "x")
	}
	dir, _ := tree.Join(".", written)
	return dir
}

// NormalURL reduces a git URL to host/path, without its scheme, user, port and .git.
func NormalURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = strings.Replace(url, ":", "/", 1)
	}
	host, repo, _ := strings.Cut(rest, "/")
	host = host[strings.LastIndexByte(host, '@')+1:]
	host, _, _ = strings.Cut(host, ":")
	return strings.TrimSuffix(strings.Trim(host+"/"+strings.TrimLeft(repo, "/"), "/"), ".git")
}
