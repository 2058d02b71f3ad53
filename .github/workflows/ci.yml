name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      # Outside data stays out of the repository. The variable points to a .tar.gz of the folder that docs/architecture.md describes.
      - name: Fetch the outside data
        env:
          URL: ${{ vars.OUTSIDE_DATA_URL }}
        run: mkdir ../shared && curl --fail --silent --show-error --location "$URL" | tar -xz -C ../shared
      - run: .ci/run
