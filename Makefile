# Needs Python 3.11 to 3.13, Node.js 20 or newer, and make. docs/getting-started.md has the same steps without make.

SUPPORTED := import sys; assert (3, 11) <= sys.version_info[:2] <= (3, 13); print(sys.executable)
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do $$name -c '$(SUPPORTED)' 2>/dev/null && break; done)
BIN := .venv/bin
READY := .venv/installed

.PHONY: help install demo test lint bench lock schemas

help: ## List these commands
	@sed -n 's/^\([a-z]*\):.*## /make \1: /p' Makefile

install: $(READY) ## Install blobgate into .venv, and fetch Azurite
	@$(BIN)/python -c 'from blobgate.cli.local import azurite; azurite.install()'

demo: $(READY) ## Run the whole service here, and drop in a good and a bad file
	@$(BIN)/blobgate demo

test: $(READY) ## Run the tests
	$(BIN)/pytest

lint: $(READY) ## Check the style, the types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) ## Time blobgate beside its peers. It takes 20 minutes of an idle machine, and 40 GB of disk
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.arrival

schemas: $(READY) ## Write schemas/ anew from the models
	$(BIN)/python schemas/generate.py

COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command 'make lock'

lock: $(BIN)/uv ## Bring the pins in line with pyproject.toml. To move them all: make lock UPGRADE=--upgrade
	$(COMPILE) $(UPGRADE) -o requirements.txt
	$(COMPILE) $(UPGRADE) -o constraints.txt --extra test --extra lint --extra spark --constraint requirements.txt

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "Found no Python 3.11, 3.12 or 3.13. Name one: make PYTHON=/path/to/python" >&2; exit 1; }
	"$(PYTHON)" -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(READY): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	@touch $@
