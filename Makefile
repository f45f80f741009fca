PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint requirements.txt --editable
# Where Python may not write its bytecode as it goes, every worker would compile the package again.
COMPILE := $(BIN)/python -m compileall -q gnnrai

.PHONY: run install test lint lock reference

run: install
	$(BIN)/gnnrai

install: .venv/installed
	@$(COMPILE)

# A browser test often waits, so two cores keep three processes busy.
test: .venv/installed-dev
	@$(COMPILE)
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock: $(BIN)/python
	$(BIN)/python scripts/lock.py

reference: install
	$(BIN)/python scripts/build_reference.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or newer is needed. Name one: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
