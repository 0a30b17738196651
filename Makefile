PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e
PYTEST := env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-all test-firefox lint docs pictures public exports

# Build the example project and serve it. ARGS="--port 8600" chooses another port.
demo: .venv/installed
	$(BIN)/answerkey demo $(ARGS)

# The quick tests, which need only Python.
test: .venv/installed-dev
	$(PYTEST) -m 'not slow' $(ARGS)

# Those, and then the ones that need a browser, Node.js, PostgreSQL, the wheel or many seconds.
test-all: test node_modules/installed
	$(PYTEST) -m slow $(ARGS)

# The workbench's and the desks' tests again, in Firefox.
test-firefox: .venv/installed-dev node_modules/installed
	ANSWERKEY_BROWSER=firefox $(PYTEST) tests/annotate/bench $(ARGS)

# The browser code's checks need Node.js.
lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

docs: .venv/installed
	$(BIN)/python tests/support/reference.py > docs/commands.md
	$(BIN)/python tests/support/code_reference.py > docs/reference.md

# Retake the manual's pictures, in Chromium.
pictures: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python -m support.pictures docs/pictures

# Reproduce the published figures of the public data in the folder PUBLIC.
public: .venv/installed
	$(BIN)/python benchmarks/public_figures.py "$(PUBLIC)"

# Run each export in the real tool. It installs them, and needs Node.js 22.
exports: .venv/installed-dev
	$(BIN)/python benchmarks/real_exports.py
	$(BIN)/python benchmarks/label_tools.py

node_modules/installed: package.json package-lock.json
	npm ci --silent
	@touch $@

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "answerkey needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing answerkey into .venv. The first time, this takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing answerkey and its test tools into .venv."
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed
