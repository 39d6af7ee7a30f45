# always_run: pre-commit would skip a commit that only deletes files.
# verbose: it would hide warnings, since they don't fail the hook.
- id: gitopsvet
  name: gitopsvet
  description: Check what Flux and Argo CD will do when this branch merges. Built from source.
  language: golang
  entry: gitopsvet check --staged
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: gitopsvet-system
  name: gitopsvet
  description: Check what Flux and Argo CD will do when this branch merges. Uses the gitopsvet on PATH.
  language: system
  entry: gitopsvet check --staged
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
