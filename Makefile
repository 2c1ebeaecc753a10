PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
APT := apt-get -q -o DPkg::Lock::Timeout=300

.PHONY: demo test test-all browser lint bench

demo: $(VENV)/.installed
	$(BIN)/evalgit demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal -m "not installs and not exhaustive and not slow"

test-all: $(VENV)/.installed-dev browser
	$(BIN)/pytest -q -n auto --dist worksteal

# The one thing that is installed outside the checkout. The tests put the rest in .cache/.
browser:
	@if command -v chromium || command -v chromium-browser || command -v google-chrome; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get; then \
		export DEBIAN_FRONTEND=noninteractive; \
		$(APT) update && $(APT) install -y --no-install-recommends chromium; \
	else \
		echo "Put Chromium on PATH. On Debian, this installs it: sudo make browser" >&2; exit 1; \
	fi

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/python -m tests.benchmarks $(ROWS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evalgit needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ $(VENV)/.installed
