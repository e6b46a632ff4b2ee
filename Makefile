PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint

demo: $(VENV)/.installed  ## Run two trackers on generated video, then score and plot them
	$(BIN)/trackbench run --tracker static --dataset demo
	$(BIN)/trackbench run --tracker siamvgg --dataset demo
	$(BIN)/trackbench plot demo
	$(BIN)/trackbench score demo

test: $(VENV)/.installed-dev  ## With TRACKBENCH_SHARED set, the tests on real data too
	$(BIN)/pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.installed-dev: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/.installed
