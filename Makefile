PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin

.PHONY: install demo test test-lowest lint docs pins

install: .venv/installed

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

# Only what `taste` itself needs, at the pinned versions.
.venv/runnable: pyproject.toml requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv -c requirements.txt -e .
	touch $@

.venv/installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv -r requirements.txt -e .
	touch $@ .venv/runnable

demo: .venv/runnable
	$(BIN)/taste demo

# Compiled here, or each `taste` that the tests start might do it again.
test: install
	$(BIN)/python -m compileall -q dagster_taste assets
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

# The test tools come second, so that they are current. The linters would raise click and rich.
test-lowest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-lowest \
		--resolution lowest-direct --only-binary :all: -e '.[celery]'
	$(BIN)/uv pip install --quiet --python .venv-lowest --group test
	.venv-lowest/bin/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python docs/dictionary.py > docs/tables.md
	$(BIN)/python docs/findings.py > docs/findings.md
	$(BIN)/python docs/options.py > docs/options.md
	$(BIN)/python docs/defaults.py > docs/defaults.md

# Names and versions only, so that the file works with any package index.
pins:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements.txt
