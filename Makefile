PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet
INSTALL ?= $(PIP)

.PHONY: quickstart test lint docs lab

quickstart: .venv/.quickstart
	$(BIN)/isokit run params/quickstart.yaml
	@echo "The figure is results/quickstart/bundle/figures/forest.png."
	@echo "Next, see whether that gap survives: $(BIN)/isokit run params/robustness.yaml"
	@echo "Or open the notebooks, and ask your own model: make lab"

test: .venv/.everything
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/.everything
	$(BIN)/python docs/reference.py
	$(BIN)/mkdocs build --strict

lab: .venv/.quickstart
	$(BIN)/isokit lab

.venv/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "isokit needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing torch: its CPU build if pip can see one and there is no NVIDIA GPU."
	@cpu=$$(nvidia-smi >/dev/null 2>&1 || $(BIN)/pip index versions torch 2>/dev/null | grep -oE '[0-9.]+\+cpu' | head -n 1); \
	$(PIP) "torch$${cpu:+==$$cpu}"
	@touch $@

.venv/.quickstart: .venv/.torch pyproject.toml
	@echo "Installing isokit. This takes a few minutes."
	$(INSTALL) --editable ".[quickstart]"
	@touch $@

.venv/.everything: .venv/.torch pyproject.toml
	@echo "Installing isokit with every extra. This takes a few minutes."
	$(INSTALL) --editable ".[quickstart,cluster,inspect,legacy-gemini,dev]"
	@touch $@ .venv/.quickstart
