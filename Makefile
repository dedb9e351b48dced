BIN := .venv/bin

.PHONY: run test lint check-wheel install

run: install
	$(BIN)/abreast ui

install: $(BIN)/abreast

test: .venv/dev-installed
	bash scripts/install-browser.sh
	$(BIN)/python -m pytest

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
