PYTHON ?= python3.11
BIN := .venv/bin
PROJECT := --editable '.[local,ray,s3,chart,dev]'
TORCH := torch==2.13.0
VLLM_CPU := tests/workers/engines/vllm-cpu
COMPILE := .venv-pins/bin/uv pip compile --quiet --no-annotate --no-header \
	--python .venv-pins/bin/python --python-platform x86_64-manylinux_2_34 pyproject.toml

.PHONY: install test consumers vllm docs demo constraints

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
	PATH="$(CURDIR)/$(BIN):$$PATH" OMP_NUM_THREADS=1 pytest --numprocesses=logical --maxprocesses=4

# Opens each export format with its trainer's own reader. Their pins conflict with this project's.
consumers: install .venv-consumers/.installed
	$(BIN)/pytest -m consumers tests/export/consumers

# Only Dolma's record class is used, and that needs none of Dolma's dependencies.
.venv-consumers/.installed: tests/export/consumers/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --requirement $<
	$(@D)/bin/python -m pip install --quiet --no-compile --no-deps dolma==1.2.1
	touch $@

# Runs the `vllm` engine on a CPU. pip must be able to find the CPU build of torch.
vllm: .venv-vllm/.installed
	.venv-vllm/bin/python -m pytest tests/workers/engines/test_vllm.py

.venv-vllm/.installed: $(VLLM_CPU).txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --no-deps --requirement $< --editable .
	touch $@

# Writes the references of commands, settings, views and Python from the code.
docs: install
	$(BIN)/python -m tests.docs.references

demo: install
	PATH="$(CURDIR)/$(BIN):$$PATH" bash examples/demo.sh

# A fresh environment holds only what the project needs. The pins drop a build tag such as `+cpu`,
# so that they also hold where pip has only the plain build. vLLM needs older releases of some
# packages, so it has pins of its own. Its CPU build does not import beside PyPI's torchvision.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet --no-compile $(TORCH) $(PROJECT)
	echo '# Written by `make constraints`.' > constraints.txt
	.venv-pins/bin/python -m pip freeze --exclude-editable | sed 's/+.*//' >> constraints.txt
	.venv-pins/bin/python -m pip install --quiet uv
	echo '# Written by `make constraints`.' | tee constraints-vllm.txt > $(VLLM_CPU).txt
	$(COMPILE) --extra vllm --extra ray >> constraints-vllm.txt
	echo $(TORCH) | $(COMPILE) $(VLLM_CPU).in --override - \
		| grep -vE '^(cuda|nvidia|triton|torch(audio|codec|vision))' >> $(VLLM_CPU).txt
	rm -r .venv-pins
