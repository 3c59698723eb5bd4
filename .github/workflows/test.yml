name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - name: Install Bicep
        run: |
          az config set bicep.use_binary_from_path=false
          az bicep install --version v0.29.47
          echo "$HOME/.azure/bin" >> "$GITHUB_PATH"
      - run: make install
      - run: .venv/bin/pip install --constraint constraints.txt --editable '.[spark]'
      - if: matrix.python == '3.13'
        run: .venv/bin/pip install --constraint constraints.txt azure-functions-runtime
      - run: make lint
      - run: make test
