BIN := .venv/bin
# Each process takes a whole file at a time, as a file's tests share engines and dashboards.
PYTEST := $(BIN)/python -m pytest --dist loadfile --no-loadscope-reorder --durations 25
# Where it is set, each test process would compile the project and its tests anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run quick test lint check-wheel install

run: install
	$(BIN)/abreast ui

install: $(BIN)/abreast

# These tests often wait for the disk or a thread, so a third process keeps two cores busy.
quick: .venv/dev-installed
	$(PYTEST) --numprocesses 3 -m "not slow"

test: .venv/dev-installed
	bash scripts/install-browser.sh
	$(PYTEST) --numprocesses 2

check-wheel: .venv/dev-installed
	bash scripts/install-browser.sh
	$(BIN)/python -m pytest tests/wheel_check.py

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/abreast: requirements.txt pyproject.toml
	bash scripts/install.sh
	touch $@

.venv/dev-installed: $(BIN)/abreast requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@
