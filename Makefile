PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: run test lint

run: .venv/for-running
	$(BIN)/srtui demo

test: lint
	$(BIN)/pytest

lint: .venv/for-testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/for-running: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	$(BIN)/python -m srtui.engine.fit.precompile
	touch $@

.venv/for-testing: .venv/for-running
	@echo "Building llama.cpp takes about 15 CPU-minutes, once."
	$(PIP) --editable '.[gguf,dev]'
	touch $@
