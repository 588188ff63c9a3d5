# The tests that need no other language's tools, on the systems that the main workflow leaves out.
# Windows skips those that are marked `posix`.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      - run: uv venv --python 3.12
      - run: uv pip install --constraint constraints.txt --editable . --group test
      - run: uv run --no-project pytest -n auto tests/assess tests/promises tests/record/test_run_pytest.py tests/challenge/test_python.py
