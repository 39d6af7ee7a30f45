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
        rules-read-the-model:
          files: ["**/rules/**", "!$test"]
          deny:
            - {pkg: github.com/gitopsvet/gitopsvet/internal/flux, desc: a controller's behaviour reaches a rule through repograph}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/argocd, desc: a controller's behaviour reaches a rule through repograph}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/controller, desc: a controller's behaviour reaches a rule through repograph}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/load, desc: a rule gets a finished change}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/discover, desc: a rule gets a finished change}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/render/helm, desc: a rule renders nothing}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/render/kustomize, desc: a rule renders nothing}
            - {pkg: github.com/gitopsvet/gitopsvet/internal/render/memo, desc: a rule renders nothing}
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
