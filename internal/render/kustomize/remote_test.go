package kustomize

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestAResourceIsAFileARepositoryOrEither(t *testing.T) {
	for entry, want := range map[string]string{
		"https://example.com/a/b/install.yaml":                                     "file",
		"https://github.com/acme/db/releases/download/v1/install":                  "file",
		"https://example.com/install":                                              "either",
		"https://example.com/api/v4/projects/1/repository/files/a.yaml/raw?ref=v1": "either",
		"https://github.com/acme/db/raw/main/install":                              "either",
		"https://github.com/acme/db/deploy?ref=v1":                                 "repository",
		"https://example.com/acme/db//deploy?ref=v1":                               "repository",
		"https://example.com/acme/db.git/deploy":                                   "repository",
		"git::https://example.com/acme/db":                                         "repository",
		"git@example.com:acme/db/deploy":                                           "repository",
	} {
		remote, _ := parseRemote(entry)
		got := "repository"
		if remote.Kind == repograph.RemoteFile {
			got = "file"
		} else if remote.File != "" {
			got = "either"
		}
		if got != want {
			t.Errorf("%s is %s, want %s", entry, got, want)
		}
	}
}
