PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run test lint

run: .venv/.with-base
	@$(BIN)/hf-cner tag "高血压病史10年，否认糖尿病。肌酐201umol/L↑，予氨氯地平5mg qd。"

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
