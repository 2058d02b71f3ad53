version: 2
project_name: dayfold

builds:
  - &program
    id: dayfold
    main: ./cmd/dayfold
    binary: dayfold
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/dayfold/dayfold/cmd/internal/cli.version={{.Version}}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  - <<: *program
    id: dayfold-temporal
    main: ./cmd/dayfold-temporal
    binary: dayfold-temporal

archives:
  - files: [README.md, CHANGELOG.md, config.example.toml, docs/*, fixtures/landing/*]
    format_overrides:
      - goos: windows
        formats: [zip]

changelog:
  disable: true
