PYTHON ?= python3.11
BIN := .venv/bin
PROJECT := --editable '.[local,ray,s3,chart,dev]'
TORCH := torch==2.13.0

.PHONY: install test consumers docs demo constraints

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt $(PROJECT)
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest

# Opens each export format with its trainer's own reader. Their pins conflict with this project's.
consumers: install .venv-consumers/.installed
	$(BIN)/pytest -m consumers tests/export/consumers

# Only Dolma's record class is used, and that needs none of Dolma's dependencies.
.venv-consumers/.installed: tests/export/consumers/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --requirement $<
	$(@D)/bin/python -m pip install --quiet --no-compile --no-deps dolma==1.2.1
	touch $@

# Writes the references of commands, settings, views and Python from the code.
docs: install
	$(BIN)/python -m tests.docs.references

demo: install
	PATH="$(CURDIR)/$(BIN):$$PATH" bash examples/demo.sh

# A fresh environment holds only what the project needs. The pins drop a build tag such as `+cpu`,
# so that they also hold where pip has only the plain build.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet --no-compile $(TORCH) $(PROJECT)
	echo '# Written by `make constraints`.' > constraints.txt
	.venv-pins/bin/python -m pip freeze --exclude-editable | sed 's/+.*//' >> constraints.txt
	rm -r .venv-pins
