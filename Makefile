PYTHON ?= python3
BIN := .venv/bin
OLDEST ?= .venv-oldest
NODE_BIN := node_modules/.bin

# Two test processes share the cores, so idle threads must sleep, not spin. Many tests start a
# process of their own, which would compile the package anew if no bytecode were kept.
TEST_ENV := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=

.PHONY: demo test test-oldest lint lint-style lint-types lint-imports lint-js benchmark

demo: .venv/.installed
	$(BIN)/pointsure demo

test: .venv/.installed-dev
	$(TEST_ENV) $(BIN)/pytest -q -n 2 $(TESTS)

# Numba's cache belongs to one version, so this run keeps its own.
test-oldest: $(OLDEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/kernels $(TEST_ENV) $(OLDEST)/bin/pytest -q -n 2 $(TESTS)

lint: lint-style lint-types lint-imports lint-js

lint-style: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint-types: .venv/.installed-dev
	$(BIN)/mypy

lint-imports: .venv/.installed-dev
	$(BIN)/lint-imports

# Only this check needs Node.js. The page's scripts ship as they are written.
lint-js: node_modules/.installed
	$(NODE_BIN)/biome lint --error-on-warnings
	$(NODE_BIN)/tsc

benchmark: .venv/.installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/.installed

node_modules/.installed: package.json
	npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts
	touch $@

# Pins each "name>=version" of pyproject.toml. PyTorch keeps the version of the dev extra, because
# its older releases on PyPI are CUDA builds of several gigabytes.
$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	grep -oE '"[a-z][^" ]*>=[0-9.]+' pyproject.toml | sed -E 's/"//; s/\[.*\]//; s/>=/==/' \
		| grep -v '^torch=' > $(OLDEST)/pins.txt
	$(OLDEST)/bin/python -m pip install -q --no-compile -c $(OLDEST)/pins.txt -e ".[dev]"
	touch $@
