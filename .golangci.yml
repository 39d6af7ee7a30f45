version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnil
    - noctx
    - nolintlint
    - predeclared
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        yaml:
          deny:
            - pkg: gopkg.in/yaml.v3
              desc: use go.yaml.in/yaml/v3; this one decodes into kyaml's nodes with no error and no content
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G204 # Running git with arguments is the job.
        - G304 # So is opening the files that the user names.
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [gosec]
      # Repositories still use kustomize's deprecated fields, and kustomize still builds them.
      - path: internal/render/kustomize/
        linters: [staticcheck]
        text: 'SA1019: .*\.(PatchesJson6902|PatchesStrategicMerge|Vars) is deprecated'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/gitopsvet/gitopsvet]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
