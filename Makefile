# Each target makes the environment that it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
RUN := $(VENV)/bin/python
PYTEST_ARGS ?= -n auto

# NVIDIA has wheels only for Linux. CUDA=cuda12 suits a driver older than 580.
CUDA ?= $(if $(filter Linux,$(shell uname -s)),cuda13)
ZIG := $(if $(shell command -v g++ || command -v clang++),,ziglang)
comma := ,
space := $() $()
EXTRAS := $(subst $(space),$(comma),$(strip dev $(CUDA) $(ZIG)))
READY := $(VENV)/ready-$(subst $(comma),-,$(EXTRAS))

# What runs on a GPU uses $(PYTHON) as it is, with no network, if that has the packages already.
NEEDED := cupy, hypothesis, numpy, pytest, tree_sitter, tree_sitter_rust, xdist
GPU_RUN = $(shell $(PYTHON) -c 'import $(NEEDED)' 2>/dev/null && echo $(PYTHON) || echo $(RUN))
GPU_READY = $(if $(filter $(RUN),$(GPU_RUN)),$(MAKE) --no-print-directory $(READY))
HERE := PYTHONPATH="$(CURDIR)$${PYTHONPATH:+:$$PYTHONPATH}"

# Many tests start a process, which would otherwise compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-gpu lint bench fuzz

demo: $(READY)
	$(RUN) examples/demo.py

test: $(READY)
	$(RUN) -m pytest $(PYTEST_ARGS)

test-gpu:
	@$(GPU_READY)
	$(HERE) $(GPU_RUN) -m pytest -m gpu --require-gpu --maxprocesses 8 $(PYTEST_ARGS)

lint: $(READY)
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy -p rs2cu -p benchmarks -p fuzz -m examples.demo -m examples.wave_slits

bench:
	@$(GPU_READY)
	$(HERE) $(GPU_RUN) -m benchmarks.actors
	$(HERE) $(GPU_RUN) -m benchmarks $(BENCH_ARGS)

fuzz: $(READY)
	$(RUN) -m fuzz --programs 10000

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rs2cu needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	$(RUN) -m pip install --quiet --disable-pip-version-check --editable '.[$(EXTRAS)]'
	@touch $@
