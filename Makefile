PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# One worker more than there are cores, since tests spend much of their time waiting.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
PYTEST = $(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 8 --dist loadfile --no-loadscope-reorder
# With it, every worker would compile every test at every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run demo test test-slow test-postgres lint soak bench pictures pin-release constraints

install: $(VENV)/dev-installed

run: $(VENV)/run-installed
	@$(BIN)/toolhub serve $(ARGS)

demo: $(VENV)/run-installed
	@$(BIN)/toolhub serve --demo $(ARGS)

test: $(VENV)/dev-installed
	$(PYTEST) $(ARGS)

test-slow: $(VENV)/dev-installed
	$(PYTEST) -m slow $(ARGS)

test-postgres: $(VENV)/dev-installed
	$(BIN)/python -m tests.support.postgres $(PYTEST) -m '' $(ARGS)

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file client/pyproject.toml
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

soak: $(VENV)/dev-installed
	SOAK_KILLS=$(or $(KILLS),200) $(BIN)/pytest -m slow --timeout 0 -s tests/faults/test_kills.py $(ARGS)

bench: $(VENV)/dev-installed
	$(BIN)/python -m tests.benchmarks $(ARGS)

pictures: $(VENV)/dev-installed
	$(BIN)/python -m tests.pictures

# Holds every later version to what this commit wrote and offered.
pin-release: $(VENV)/dev-installed
	$(BIN)/python -m tests.releases $(COMMIT)

# Moves every pin to the newest version that pyproject.toml allows.
constraints: $(VENV)/dev-installed
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--upgrade --output-file constraints.txt pyproject.toml

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/run-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	@touch $@

$(VENV)/dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@touch $@ $(VENV)/run-installed
