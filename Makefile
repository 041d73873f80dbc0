PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run test lint

run: .venv/.with-base
	@$(BIN)/hf-cner tag "患者上腹部疼痛，无恶心呕吐，行胃癌根治术后予奥沙利铂化疗。"

test: .venv/.with-dev
	$(BIN)/python -m pytest -q

lint: .venv/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.with-base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

# .venv/.with-NAME marks the extra NAME as installed.
.venv/.with-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$*]"
	@touch $@ .venv/.with-base
