PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test check docs

demo: install
	$(BIN)/kb --wiki . why is the pptx export so huge

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	@# The distribution once had the name kb, and shares its files with this one.
	@$(BIN)/python -m pip uninstall --quiet --quiet --yes kb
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

docs: .venv/installed-dev
	$(BIN)/python tests/reference.py
