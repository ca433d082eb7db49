# Every target makes or updates the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The linter of the pages' scripts. It needs Node.js, whose npx fetches it.
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: demo test test-slow lint gpu

demo: $(VENV)/.base
	$(BIN)/python experiments/figure4.py

test: $(VENV)/.dev
	$(BIN)/pytest -n 2

test-slow: $(VENV)/.peers
	$(BIN)/pytest -n 2 -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIOME) ci --error-on-warnings

# Fails without a GPU. It needs no data and no network, so to use a Python that has JAX already: make gpu BIN=... GPU=
GPU ?= $(VENV)/.cuda
gpu: export JAX_PLATFORMS = cuda
gpu: export XLA_PYTHON_CLIENT_PREALLOCATE = false
gpu: $(GPU)
	$(BIN)/python -m pytest -n 4 tests/occlusion/test_exactness.py tests/occlusion/test_idioms.py tests/occlusion/test_changes.py
	$(BIN)/python -m sentjax benchmark --models=cnn,bilstm,transformer --lengths=232,2000 --engines=auto,vmap --output=gpu-benchmark.txt
	cat gpu-benchmark.txt

$(VENV)/.cuda: $(VENV)/.dev
	$(BIN)/pip install --quiet --editable '.[cuda]'
	touch $@

$(VENV)/.base: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The peers that the slow tests compare with, at the version of PyTorch that the docs' figures were measured on.
$(VENV)/.peers: $(VENV)/.dev
	$(BIN)/pip install --quiet torch==2.13.0 transformers --editable '.[bench]'
	touch $@
