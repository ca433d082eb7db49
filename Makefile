# Every target makes or updates the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The linter of the pages' scripts. It needs Node.js, whose npx fetches it.
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: demo test test-slow lint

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

$(VENV)/.base: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install --quiet --editable '.[dev,pretrained]'
	touch $@

# The peers that the slow tests compare with, at the version of PyTorch that the docs' figures were measured on.
$(VENV)/.peers: $(VENV)/.dev
	$(BIN)/pip install --quiet torch==2.13.0 transformers --editable '.[bench]'
	touch $@
