# Each target sets up its own environment in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo docs test pytest lint

demo: .venv/.package
	$(BIN)/offblock demo

docs: .venv/.docs
	$(BIN)/zensical build --clean --strict
	@echo "Open site/index.html in a browser."

# Linting keeps only one core busy, so it runs beside the tests.
test: .venv/.tests
	$(MAKE) --jobs 2 --keep-going lint pytest

# The tests start many Python processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile the package again.
# The test workers already fill the cores, so BLAS and Polars get no threads of their own, which would spin while they wait.
# Many tests fit networks of the same shape, which JAX then compiles only once.
pytest: export OPENBLAS_NUM_THREADS = 1
pytest: export POLARS_MAX_THREADS = 1
pytest: export JAX_COMPILATION_CACHE_DIR = $(CURDIR)/.venv/jax-cache
pytest: export JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS = 0.05
pytest: .venv/.tests
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope --no-loadscope-reorder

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

.venv/.docs: pyproject.toml | $(BIN)/uv
	$(INSTALL) --group docs
	touch $@

.venv/.tests: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[all]' --group test
	touch $@
