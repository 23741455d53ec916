PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin
FLOORS := .venv-floors/bin

.PHONY: setup demo test floors format docs bench

setup: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sightgraph needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One release of torch, so that the tests' figures stay the same.
.venv/tools: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev,deep]" torch==2.13.0
	touch $@

demo: setup
	$(BIN)/sightgraph demo

test: .venv/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --dist loadfile

# Each `>=` in pyproject.toml becomes `==`. What has no floor, such as the test tools, is the latest that fits.
.venv-floors/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-floors
	$(FLOORS)/python scripts/floors.py > .venv-floors/floors.txt
	$(FLOORS)/python -m pip install --quiet --no-compile --constraint .venv-floors/floors.txt --editable ".[dev,deep]"
	touch $@

# Another numba compiles every kernel again, so by default these are tests that use few.
floors: TESTS = \
	$(patsubst %,tests/engine/test_%.py,cores drawing faults formats inputs language nodes output phone_photos pictures pillow_internals schema) \
	$(patsubst %,tests/plugins/test_%.py,deep image_pictures tables) \
	tests/engine/test_cli.py::test_help_imports_nothing_heavy \
	tests/test_package.py::test_each_required_library_has_the_names_that_the_source_uses
floors: .venv-floors/installed
	NUMBA_CACHE_DIR="$(CURDIR)/.venv-floors/kernels" $(FLOORS)/pytest --numprocesses auto --dist loadfile $(TESTS)

format: .venv/tools
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: setup
	$(BIN)/python scripts/node_reference.py

# OpenCV's contrib build clashes with the plain one, so the peers get an environment of their own.
.venv-peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/python -m pip install --quiet --requirement $<
	touch $@

bench: .venv/tools .venv-peers/installed
	@test -d "$(VOC)" || { echo "Name a folder with images/ and annotations/: make bench VOC=..."; exit 2; }
	$(BIN)/python benchmarks/engine.py
	$(BIN)/python benchmarks/nodes.py $(if $(FULL),,--quick)
	$(BIN)/python benchmarks/graphs.py "$(VOC)" $(if $(FULL),--compile,--quick)
	$(BIN)/python benchmarks/selective_search.py "$(VOC)"
	$(BIN)/python benchmarks/evaluate_detections.py
	$(BIN)/python benchmarks/large_runs.py "$(VOC)"
