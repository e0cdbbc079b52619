version: "2"

run:
  allow-parallel-runners: true
  build-tags: [install]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (*go.uber.org/zap.Logger).Sync
        - (*github.com/roomrelay/roomrelay/sdk/go/netcode.Peer).Shutdown # has left either way
    gocognit:
      min-complexity: 30
    govet:
      enable:
        - nilness
        - unusedwrite
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{ max: 400 }]
        # Helpers in tests take t first.
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB" }]
        # A parameter's name documents it, even where it is not used.
        - name: unused-parameter
          disabled: true
    usetesting:
      # t.Context has ended by the time that cleanups run.
      context-background: false
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing
    rules:
      # A test with subtests counts as one deeply nested function.
      - path: _test\.go
        linters: [gocognit]

formatters:
  enable:
    - gofumpt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
