PYTHON ?= python3
BIN := .venv/bin
OLDEST ?= .venv-oldest
NODE_BIN := node_modules/.bin
VENDOR := src/pointsure/app/static/vendor

# Two test processes share the cores, so idle threads must sleep, not spin. Many tests start a
# process of their own, which would compile the package anew if no bytecode were kept.
TEST_ENV := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=

.PHONY: demo test test-oldest test-wheel lint lint-style lint-types lint-imports lint-js vendor benchmark model

demo: .venv/.installed
	$(BIN)/pointsure demo

test: .venv/.installed-dev
	$(TEST_ENV) $(BIN)/pytest -q -n 2 $(TESTS)

# Numba's cache belongs to one version, so this run keeps its own.
test-oldest: $(OLDEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/kernels $(TEST_ENV) $(OLDEST)/bin/pytest -q -n 2 $(TESTS)

# The app's page is not Python, so only a wheel shows that all of it is packed.
test-wheel: .venv/.installed-dev
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT \
		&& $(BIN)/python -m pip install -q --no-deps --target "$$folder" . \
		&& PYTHONPATH="$$folder" $(BIN)/pytest -q tests/app/test_guard.py -k "address or licence"

lint: lint-style lint-types lint-imports lint-js

lint-style: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint-types: .venv/.installed-dev
	$(BIN)/mypy

lint-imports: .venv/.installed-dev
	$(BIN)/lint-imports

# Only this check and the next target need Node.js. Our own scripts ship as they are written.
lint-js: node_modules/.installed
	$(NODE_BIN)/biome lint --error-on-warnings
	$(NODE_BIN)/tsc
	$(NODE_BIN)/tsc -p tsconfig.app.json

# The viewer's libraries are committed, so that a wheel needs no Node.js. Each .d.ts file names what
# its bundle holds. laz-perf's package has no licence file, so that one is kept by hand.
vendor: node_modules/.installed
	$(NODE_BIN)/esbuild three=$(VENDOR)/three.d.ts copc=$(VENDOR)/copc.d.ts --outdir=$(VENDOR) \
		--bundle --minify --format=esm --target=es2022 --log-level=warning \
		--alias:laz-perf=laz-perf/lib/worker --external:fs
	cp node_modules/laz-perf/lib/worker/laz-perf.wasm $(VENDOR)/laz-perf.wasm
	cp node_modules/three/LICENSE $(VENDOR)/LICENSE-three.txt
	cp node_modules/copc/license $(VENDOR)/LICENSE-copc.txt
	cp node_modules/cross-fetch/LICENSE $(VENDOR)/LICENSE-cross-fetch.txt

benchmark: .venv/.installed-dev
	$(BIN)/python -m benchmarks

# It takes about 20 minutes, and needs no real scan.
model: .venv/.installed-dev
	$(BIN)/python -m pointsure.labels.make_built_in

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[app]"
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
