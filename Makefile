PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test check

demo: install
	$(BIN)/kb --wiki . why is the pptx export so huge

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q kb
	@$(BIN)/python -m kb.cli.mend_launcher $(BIN)/kb
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev,deep,mcp]'
	@$(BIN)/python -m kb.cli.mend_launcher $(BIN)/kb
	@touch $@

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto

check: .venv/installed-dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
