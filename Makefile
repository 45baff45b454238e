# Each target sets up what it needs in .venv. Only Python 3.11 or later and make are required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BENCHMARKS ?= $(filter-out __init__ timing,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: run test lint bench

run: $(VENV)/.app ## Start the app. Flags go in ARGS, as in: make run ARGS="--port 8600"
	$(BIN)/nms-explorer $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.bench ## One alone: make bench BENCHMARKS=kernels
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name; done

$(VENV)/.app: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"NMS Explorer needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	test -e $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time, this takes a minute or two."
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable ".[onnx]"
	touch $@

$(VENV)/.dev: $(VENV)/.app
	$(INSTALL) --group dev
	touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) --group bench
	$(INSTALL) --no-deps --group bench-lsnms
	touch $@
