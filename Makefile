PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin

.PHONY: setup demo test format docs bench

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
	$(BIN)/python benchmarks/large_runs.py "$(VOC)"
