version: 2
project_name: gitopsvet

# The image has the name of the repository that publishes it.
env:
  - IMAGE=ghcr.io/{{ tolower (envOrDefault "GITHUB_REPOSITORY" "local/gitopsvet") }}

builds:
  - main: ./cmd/gitopsvet
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w
      - -X github.com/gitopsvet/gitopsvet/cli.release=v{{ .Version }}
      - -X github.com/gitopsvet/gitopsvet/cli.commit={{ .FullCommit }}

# scripts/install depends on these two names.
archives:
  - name_template: "gitopsvet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [README.md, CHANGELOG.md, docs/*]
checksum:
  name_template: checksums.txt

# With attestations, buildx pushes each image as a manifest list, and `docker manifest create` refuses those.
dockers:
  - image_templates: ["{{ .Env.IMAGE }}:{{ .Tag }}-amd64"]
    use: buildx
    build_flag_templates: [--platform=linux/amd64, --provenance=false, --sbom=false]
  - image_templates: ["{{ .Env.IMAGE }}:{{ .Tag }}-arm64"]
    use: buildx
    goarch: arm64
    build_flag_templates: [--platform=linux/arm64, --provenance=false, --sbom=false]
docker_manifests:
  - name_template: "{{ .Env.IMAGE }}:{{ .Tag }}"
    image_templates: ["{{ .Env.IMAGE }}:{{ .Tag }}-amd64", "{{ .Env.IMAGE }}:{{ .Tag }}-arm64"]

changelog:
  disable: true
