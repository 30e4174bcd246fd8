PYTHON ?= python3
BIN := .venv/bin
# Checks load the settings, and must not touch the data of whoever runs them.
SCRATCH := WATCHKEEPER_DATA=.venv/scratch DATABASE_URL=
# The slow tests spend much of their time waiting for servers, so there are more processes than
# the two cores that CI has. tests/conftest.py puts the files in order.
JOBS ?= 4
IN_PARALLEL := -n $(JOBS) --dist loadfile --no-loadscope-reorder
# Many containers set this, and then each process compiles every test again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test quick check lab format bench

run: .venv/installed
	@exec $(BIN)/watchkeeper serve $(ARGS)

# The lab's servers are Go programs, and CI is short of CPU time. These settings let them trade
# memory for it, and keep their idle threads from spinning.
test: export GOGC = 400
test: export GOMAXPROCS = 1
test: check
	$(BIN)/pytest $(IN_PARALLEL) --note-sql
	WATCHKEEPER_TEST_DATABASE=postgresql $(BIN)/pytest $(IN_PARALLEL) -n 3 --repeat-sql

quick: check
	$(BIN)/pytest -n 2 -m "not slow"

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/watchkeeper makemigrations --check --dry-run

lab: .venv/installed
	$(SCRATCH) $(BIN)/python -m tests.lab.fetch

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
