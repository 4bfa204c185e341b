PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

WINE_HOME ?= $(CURDIR)/build/wine
WINE_TESTS ?= tests
WINDOWS = $(WINE_HOME)/python
WINE = WINEPREFIX="$(WINE_HOME)/prefix" WINEDEBUG=-all wine

.PHONY: demo quick test lint wine

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto

quick: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The library's tests on Python for Windows. Needs `wine` and `micromamba` on the PATH.
# NumPy and LibRaw need Microsoft's C and OpenMP runtimes, which come with that Python, in place of Wine's.
# The output goes through a pipe, because Python does not start under Wine if it goes to a file.
wine: SHELL = bash
wine: $(WINE_HOME)/.ready
	set -o pipefail; WINEPATH="Z:$(WINDOWS);Z:$(WINDOWS)/Library/bin" WINEDLLOVERRIDES=ucrtbase,vcomp140=n,b PYTHONPATH=src \
		$(WINE) "$(WINDOWS)/python.exe" -m pytest -p tests.wine $(WINE_TESTS) < /dev/null 2>&1 | cat

$(WINE_HOME)/.ready: pyproject.toml constraints.txt | $(BIN)/python
	rm -rf "$(WINDOWS)"
	micromamba create --quiet --yes --prefix "$(WINDOWS)" --platform win-64 --channel conda-forge python=3.11
	$(INSTALL) --platform win_amd64 --python-version 3.11 --only-binary=:all: --no-compile \
		--target "$(WINDOWS)/Lib/site-packages" ".[raw,jxl]" colorama hypothesis POT psutil pytest scikit-image
	$(WINE) winecfg -v win10
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing the dependencies into $(VENV). This takes a minute or two, and is done once."
	$(INSTALL) --editable . scikit-image
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing the dependencies into $(VENV). This takes a minute or two, and is done once."
	$(INSTALL) --editable ".[dev]"
	touch $@
