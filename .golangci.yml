version: "2"

run:
  build-tags: [outside]

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read, removing what is already given up, and printing to a terminal.
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (net.Conn).Close
        - (*database/sql.DB).Close
        - (database/sql/driver.Rows).Close
        - (database/sql/driver.Stmt).Close
        - (*github.com/dayfold/dayfold/internal/storage.ReaderAt).Close
        - (*github.com/parquet-go/parquet-go.FilePages).Close
        - (*github.com/gofrs/flock.Flock).Close
        - (*github.com/fsnotify/fsnotify.Watcher).Close
        - (*net/http.Server).Close
        - os.Remove
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (*text/tabwriter.Writer).Flush
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way: cmd; watch, serve and temporal; ingest; output, naming and partition; the leaves.
      rules:
        library:
          files: ["!**/cmd/**"]
          deny:
            - {pkg: github.com/dayfold/dayfold/cmd, desc: commands import the library}
        ingest:
          files: ["**/ingest/*.go", "**/ingest/config/*.go", "**/ingest/internal/**"]
          deny:
            - {pkg: github.com/dayfold/dayfold/ingest/watch, desc: it imports ingest}
            - {pkg: github.com/dayfold/dayfold/ingest/serve, desc: it imports ingest}
            - {pkg: go.temporal.io, desc: dayfold stays small}
        below-ingest:
          files: ["**/output/**"]
          deny:
            - {pkg: github.com/dayfold/dayfold/ingest, desc: it imports output}
        pure:
          files: ["**/partition/*.go", "**/naming/*.go"]
          list-mode: strict
          allow: [cmp, errors, fmt, maps, math, path$, regexp, slices, sort, strconv, strings, sync$, testing, time, unicode/utf8,
                  github.com/dayfold/dayfold/partition, pgregory.net/rapid]
        decisions:
          files: ["**/ingest/internal/draft/*.go", "**/ingest/internal/catalog/*.go", "!$test"]
          deny:
            - {pkg: context, desc: decisions wait for nothing}
            - {pkg: os, desc: decisions do no I/O}
            - {pkg: io, desc: decisions do no I/O}
            - {pkg: net, desc: decisions do no I/O}
            - {pkg: github.com/dayfold/dayfold/internal/storage, desc: decisions do no I/O}
        below-draft:
          files: ["**/ingest/internal/source/*.go", "**/ingest/internal/build/*.go", "**/ingest/internal/catalog/*.go"]
          deny:
            - {pkg: github.com/dayfold/dayfold/ingest/internal/draft, desc: it imports them}
        leaves:
          files: ["**/internal/column/*.go", "**/internal/scan/*.go", "**/internal/slab/*.go", "**/internal/snappy/*.go", "**/internal/storage/**"]
          deny:
            - {pkg: github.com/dayfold/dayfold/ingest, desc: leaves are imported}
            - {pkg: github.com/dayfold/dayfold/output, desc: leaves are imported}
            - {pkg: github.com/dayfold/dayfold/partition, desc: leaves are imported}
            - {pkg: github.com/dayfold/dayfold/naming, desc: leaves are imported}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
