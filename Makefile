PYTHON ?= python3
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(CURDIR)/.cache/tools/bin:$(PATH)
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install
IN_PARALLEL := -n auto --maxprocesses 4 --dist worksteal

.PHONY: test quick site demo reference lint setup

test: setup
	$(BIN)/pytest $(IN_PARALLEL) $(PYTEST_OPTIONS)

quick: setup
	$(BIN)/pytest -m quick --quiet

# A red run is evidence too, so the site is built even when tests fail.
site: setup
	-$(BIN)/evidence-site run --out build/results -- $(IN_PARALLEL) --quiet
	$(BIN)/evidence-site collect --out build/artifact build/results
	$(BIN)/evidence-site generate site --from build/artifact

demo: setup
	$(BIN)/python demo/build.py build/demo

reference: setup
	$(BIN)/python checks/reference.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

# The tests start the product hundreds of times, also where Python is told to keep no bytecode.
setup: .venv/installed
	$(BIN)/python -m compileall -q evidence_site

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt "pip>=25.1" uv
	$(INSTALL) --quiet --constraint constraints.txt --editable . --group test --group lint
	touch $@
