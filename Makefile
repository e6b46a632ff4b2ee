PYTHON ?= python3
VENV ?= .venv
DATA ?= $(or $(TRACKBENCH_DATA),datasets)
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Where Python may not write bytecode, every process would compile the toolkit again.
COMPILE := $(BIN)/python -m compileall -q trackbench trackers

.PHONY: gpu-check gpu-bundle demo test lint bench

demo: $(VENV)/.installed  ## Run two trackers on generated video, then score and plot them
	$(BIN)/trackbench run --tracker static --dataset demo
	$(BIN)/trackbench run --tracker siamvgg --dataset demo
	$(BIN)/trackbench plot demo
	$(BIN)/trackbench score demo

test: $(VENV)/.installed-dev  ## With TRACKBENCH_SHARED set, the tests on real data too
	$(COMPILE)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

gpu-check: export PYTHONPATH := .:trackers:$(PYTHONPATH)
gpu-check:  ## With the packages that $(PYTHON) already has: nothing is installed or downloaded
	$(PYTHON) -m pytest --collect-only --quiet tests/trackers/test_gpu.py
	$(PYTHON) benchmarks/tracker_speed.py --device cpu --frames 3
	$(PYTHON) -c 'import torch; print(torch.cuda.get_device_name())'
	$(PYTHON) -m pytest tests/trackers/test_gpu.py
	$(PYTHON) benchmarks/tracker_speed.py --device cuda

gpu-bundle:  ## All that gpu-check needs, with training images from $(DATA), in one archive
	$(PYTHON) benchmarks/gpu_bundle.py $(DATA) dist/gpu-check.tar.gz

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev  ## Time every command beside the peers; see docs/performance.md
	$(BIN)/python benchmarks/bench.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(COMPILE)
	touch $@

$(VENV)/.installed-dev: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/.installed
