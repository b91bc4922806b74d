PYTHON ?= python3
BIN := .venv/bin
# The everyday suite. `make test TESTS=` runs the slow tests too.
TESTS ?= -m "not slow"
# PyPI's torch for Linux brings gigabytes of CUDA. `make run CPU_TORCH=` takes it all the same.
ifeq ($(shell uname -s; command -v nvidia-smi || true),Linux)
CPU_TORCH ?= https://download.pytorch.org/whl/cpu
endif

.PHONY: run test lint

run: .venv/.installed
	$(BIN)/python app.py $(ARGS)

test: .venv/.installed-dev
	$(BIN)/python -m pytest $(TESTS)

lint: .venv/.installed-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.torch: | $(BIN)/python
ifneq ($(CPU_TORCH),)
	$(BIN)/python -m pip install --index-url $(CPU_TORCH) --retries 1 --timeout 15 -c requirements.txt torch torchvision \
		|| echo "torch's CPU build could not be installed, so the usual, larger one is taken."
endif
	touch $@

.venv/.installed: pyproject.toml requirements.txt | .venv/.torch
	$(BIN)/python -m pip install -e .
	touch $@

.venv/.installed-dev: pyproject.toml requirements.txt | .venv/.torch
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/.installed
