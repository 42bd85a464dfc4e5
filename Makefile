PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test check docs

demo: install
	$(BIN)/kb --wiki . why is the pptx export so huge

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q kb
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev,deep,mcp]'
	@touch $@

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto

check: .venv/installed-dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/installed-dev
	$(BIN)/python tests/reference.py
