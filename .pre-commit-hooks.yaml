# always_run: pre-commit would skip a commit that only deletes files.
# verbose: it would hide warnings, since they don't fail the hook.
- &hook
  id: gitopsvet
  name: gitopsvet
  description: Check what Flux and Argo CD will do when this branch merges. Downloads the pinned release.
  language: script
  entry: scripts/hook check --staged --fetch
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- <<: *hook
  id: gitopsvet-source
  description: Check what Flux and Argo CD will do when this branch merges. Built from source, with a Go that pre-commit installs.
  language: golang
  entry: gitopsvet check --staged --fetch

- <<: *hook
  id: gitopsvet-system
  description: Check what Flux and Argo CD will do when this branch merges. Uses the gitopsvet on PATH.
  language: system
  entry: gitopsvet check --staged --fetch
