CHECK := .ci/check_python.py
# The first supported Python on PATH. With none, python3 says what is wrong.
PYTHON ?= $(shell for each in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$each $(CHECK) 2>/dev/null && command -v $$each && exit; done; echo python3)
BIN := $(CURDIR)/.venv/bin
READY := .venv/.installed
LOWEST := .venv/lowest

export PATH := $(BIN):$(PATH)
# Progress bars stay out of the published pages.
export TQDM_DISABLE := 1

.PHONY: book install test test-lowest lint refresh check-stored check-site lab clean

book: $(READY)
	$(BIN)/jupyter-book build . --warningiserror --keep-going

test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

# The tests at the oldest versions that pyproject.toml allows, which need Python 3.11.
test-lowest: $(READY)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python 3.11 $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[test]"
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(LOWEST)/bin/pytest --numprocesses 2

install: $(READY)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Store the outputs of the NHANES chapters, and the front page's table and figures.
refresh: $(READY)
	$(BIN)/python book/stored_outputs.py
	$(BIN)/python -m benchmarks.tsh_methods
	$(BIN)/python book/front_figures.py

check-stored: $(READY)
	$(BIN)/python book/stored_outputs.py --check

# Needs Chromium on PATH or in THYROLIB_BROWSER.
check-site: book
	$(BIN)/pytest book/tests

lab: $(READY)
	env -u TQDM_DISABLE $(BIN)/jupyter lab

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) $(CHECK)
	@{ test -x $(BIN)/pip && $(BIN)/python $(CHECK); } 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@
