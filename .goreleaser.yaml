version: 2
project_name: gitopsvet

builds:
  - main: ./cmd/gitopsvet
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/gitopsvet/gitopsvet/cli.release=v{{ .Version }}"]

# scripts/install depends on these two names.
archives:
  - name_template: "gitopsvet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [README.md, CHANGELOG.md, docs/*]
checksum:
  name_template: checksums.txt

dockers:
  - image_templates: ["ghcr.io/gitopsvet/gitopsvet:{{ .Tag }}-amd64"]
    use: buildx
    build_flag_templates: [--platform=linux/amd64]
  - image_templates: ["ghcr.io/gitopsvet/gitopsvet:{{ .Tag }}-arm64"]
    use: buildx
    goarch: arm64
    build_flag_templates: [--platform=linux/arm64]
docker_manifests:
  - name_template: "ghcr.io/gitopsvet/gitopsvet:{{ .Tag }}"
    image_templates: ["ghcr.io/gitopsvet/gitopsvet:{{ .Tag }}-amd64", "ghcr.io/gitopsvet/gitopsvet:{{ .Tag }}-arm64"]

changelog:
  disable: true
