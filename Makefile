PYTHON ?= python3
BIN := .venv/bin
# The newest libraries may need a newer Python than the oldest that reportgen supports.
NEWEST_PYTHON ?= 3.13
TESTS ?= -m "not heavy"

GALLERY := cancer deliveries iris timeseries clustering multilabel ranking forecast scores

.PHONY: report pictures outputs test test-lowest test-newest lint benchmark

# The diff shows a change that fails its gate, so it must exit with 1.
report: .venv/has-reportgen
	$(BIN)/reportgen build $(GALLERY:%=specs/%.yml)
	$(BIN)/reportgen diff specs/deliveries.yml specs/no-rain.yml \
		--html site/deliveries/review > /dev/null; test $$? -eq 1
	@echo "The gallery is site/index.html"

pictures: report .venv/has-dev
	$(BIN)/python docs/images/retake.py

outputs: .venv/has-dev
	REWRITE_OUTPUTS=1 $(BIN)/pytest -q tests/test_docs.py

test: .venv/has-dev
	$(BIN)/pytest -q -n auto $(TESTS)

test-lowest test-newest: test-%: .venv/%/has-dev
	.venv/$*/bin/pytest -q -n auto $(TESTS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/has-dev
	$(BIN)/python benchmarks/run.py

.venv/has-reportgen: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-dev: .venv/has-reportgen
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv/lowest/has-dev: .venv/has-dev
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --python $(@D) --resolution lowest-direct --editable ".[dev]"
	touch $@

# The bound keeps a library that lags from holding scikit-learn back unnoticed.
.venv/newest/has-dev: .venv/has-dev
	$(BIN)/uv venv --quiet --clear --seed --python $(NEWEST_PYTHON) $(@D)
	$(BIN)/uv pip install --python $(@D) "scikit-learn>=1.10" --editable ".[dev]"
	touch $@
