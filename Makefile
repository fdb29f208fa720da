PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# The tests start hundreds of processes, and each would compile PyTorch's sources anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow lint bench requirements python-version

install: $(INSTALLED)

demo: $(INSTALLED)
	@echo "The first run downloads SigLIP (0.8 GB) and a captioner (1.1 GB) from huggingface.co."
	$(BIN)/lap demo

test: $(INSTALLED)
	$(BIN)/pytest -m "not slow"

test-slow: $(INSTALLED)
	@echo "The first run downloads SigLIP (0.8 GB) and a captioner (1.1 GB) from huggingface.co."
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks

requirements: $(INSTALLED)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.14 --no-annotate \
		--custom-compile-command "make requirements" --quiet --output-file requirements.txt

python-version:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("LAP Studio needs Python 3.14 or newer, and $(PYTHON) is %d.%d. Try: make PYTHON=python3.14" % sys.version_info[:2])'

$(INSTALLED): pyproject.toml requirements.txt | python-version
	@echo "Installing PyTorch, Streamlit and the other packages into .venv."
	@echo "That downloads about 3.5 GB on Linux (most of it for CUDA), and under 1 GB elsewhere."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install $(PIP_OPTIONS) --requirement requirements.txt --editable ".[dev]"
	@touch $@
