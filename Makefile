# Each target sets up its own environment in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint

demo: .venv/.package
	$(BIN)/offblock demo

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.package: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.tests: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[all]' --group test
	touch $@
