PYTHON ?= python3
BIN := .venv/bin
OLDEST ?= .venv-oldest

.PHONY: demo test test-oldest lint benchmark

demo: .venv/.installed
	$(BIN)/pointsure demo

# Two test processes share the cores, so OpenMP's idle threads must sleep, not spin.
test: .venv/.installed-dev
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q -n 2 --dist loadfile

# Numba's cache belongs to one version, so this run keeps its own.
test-oldest: $(OLDEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/kernels OMP_WAIT_POLICY=passive \
		$(OLDEST)/bin/pytest -q -n 2 --dist loadfile $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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

# Pins each "name>=version" of pyproject.toml. PyTorch keeps the version of the dev extra, because
# its older releases on PyPI are CUDA builds of several gigabytes.
$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	grep -oE '"[a-z][^" ]*>=[0-9.]+' pyproject.toml | sed -E 's/"//; s/\[.*\]//; s/>=/==/' \
		| grep -v '^torch=' > $(OLDEST)/pins.txt
	$(OLDEST)/bin/python -m pip install -q --no-compile -c $(OLDEST)/pins.txt -e ".[dev]"
	touch $@
