PYTHON ?= python3
BIN := .venv/bin
# Checks load the settings, and must not touch the data of whoever runs them.
SCRATCH := WATCHKEEPER_DATA=.venv/scratch DATABASE_URL=

.PHONY: run test quick check format bench

run: .venv/installed
	@exec $(BIN)/watchkeeper serve $(ARGS)

test: check
	$(BIN)/pytest -n 2 --dist loadfile
	WATCHKEEPER_TEST_DATABASE=postgresql $(BIN)/pytest -n 2 --dist loadfile -m database

quick: check
	$(BIN)/pytest -n 2 -m "not slow"

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/watchkeeper makemigrations --check --dry-run

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

.venv/installed: pyproject.toml uv.lock .tools/bin/uv
	.tools/bin/uv sync --frozen --all-extras --python .tools/bin/python
	@touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
