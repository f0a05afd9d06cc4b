PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-oracles bench screenshots format

# Compiled here as pip would, so that commands start quickly where Python may not cache bytecode.
install: $(BIN)/irstep
	@$(BIN)/python -m compileall -q ir rewrites tui

$(BIN)/irstep: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -e ".[dev]"
	mkdir -p .venv/typed
	ln -sfn ../.. .venv/typed/irstep
	touch $@

demo: install
	$(BIN)/irstep demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

# TensorFlow, the LiteRT converter and JAX each get an environment: they pin NumPy and ml_dtypes.
ORACLE_PYTHON ?= .oracles/bin/python
LITERT_PYTHON ?= .oracles-litert/bin/python
JAX_PYTHON ?= .oracles-jax/bin/python
IREE_PYTHON ?= .oracles-iree/bin/python
# Earlier releases of TensorFlow, for the recorder alone.
OLD_PYTHONS ?= $(foreach v,2.17 2.19 2.20,.oracles-tf$(v)/bin/python)

.oracles/bin/python: PACKAGE := tensorflow-cpu==2.21.0
.oracles-litert/bin/python: PACKAGE := litert-converter==0.5.0
.oracles-jax/bin/python: PACKAGE := jax==0.10.2
.oracles-jax/bin/python: EXTRA := flax
.oracles-iree/bin/python: PACKAGE := iree-base-compiler==3.14.*
.oracles-tf%/bin/python: PACKAGE = tensorflow-cpu==$(*:.oracles-tf%=%).*

.oracles/bin/python $(patsubst %,.oracles-%/bin/python,litert jax iree tf2.17 tf2.19 tf2.20): %/bin/python:
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet "$(PACKAGE)" $(EXTRA) || (rm -rf $*; false)

test-oracles: install $(ORACLE_PYTHON) $(LITERT_PYTHON) $(JAX_PYTHON) $(IREE_PYTHON) $(OLD_PYTHONS)
	IRSTEP_ORACLE_PYTHON=$(ORACLE_PYTHON) IRSTEP_LITERT_PYTHON=$(LITERT_PYTHON) \
		IRSTEP_JAX_PYTHON=$(JAX_PYTHON) IRSTEP_IREE_PYTHON=$(IREE_PYTHON) \
		IRSTEP_OLD_PYTHONS="$(OLD_PYTHONS)" $(BIN)/pytest -q -m oracle

bench: install $(ORACLE_PYTHON) $(LITERT_PYTHON) $(JAX_PYTHON)
	$(BIN)/pip install --quiet --disable-pip-version-check -e ".[bench]"
	IRSTEP_ORACLE_PYTHON=$(ORACLE_PYTHON) IRSTEP_LITERT_PYTHON=$(LITERT_PYTHON) \
		IRSTEP_JAX_PYTHON=$(JAX_PYTHON) $(BIN)/python -m benchmarks $(ONLY)

screenshots: install
	$(BIN)/python screenshots/capture.py

format: install
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format .
