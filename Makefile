PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
LOWEST := $(VENV)/lowest

.PHONY: demo test lint bench pins lowest

demo: $(READY)
	$(BIN)/evolith demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY=fur_speed` runs one. Most need the data sets that EVOLITH_DATA names.
bench: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)

# Records the environment's versions, after a deliberate upgrade.
pins: $(READY)
	$(BIN)/pip freeze --all --exclude pip --exclude-editable > constraints.txt

# Tests the lowest version of each dependency that pyproject.toml allows, in a new environment.
# `make lowest ONLY=tests/data` runs some tests.
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile pyproject.toml --extra all --extra lightgbm --extra xgboost \
		--resolution lowest-direct \
		--python $(LOWEST) --quiet --output-file $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --editable '.[dev]' --constraint $(LOWEST)/versions.txt \
		--python $(LOWEST) --quiet
	$(LOWEST)/bin/pytest -q $(ONLY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evolith needs Python 3.11 or later; set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
