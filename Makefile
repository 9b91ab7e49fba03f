PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-lowest lint bench-env

run: .venv/base
	$(BIN)/robocsl run --teach 25 --supervise none --objects 45 $(ARGS)

test: .venv/dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

# Every dependency at the lowest version that pyproject.toml allows. To be quick, it runs the tests
# that lean on those libraries most; `make test-lowest LOWEST=` runs them all.
LOWEST := robocsl tests/config tests/decide/models tests/decide/planning tests/io tests/mission \
	tests/perception tests/robot/cameras tests/robot/drivers/test_contract.py tests/robot/kinematics \
	tests/sim/home tests/storage tests/world tests/test_api.py tests/test_estimator.py \
	tests/test_windows.py tests/ui/cli/data tests/ui/cli/robot/test_tags.py \
	tests/ui/cli/teleop/test_terminal.py tests/ui/cli/test_output.py tests/ui/report/test_blocks.py \
	tests/ui/report/test_plots.py tests/ui/report/test_runs.py

test-lowest: .venv/lowest/installed
	.venv/lowest/bin/pytest -q -n auto --maxprocesses 4 --disable-warnings $(LOWEST) $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench-env: .venv/bench

.venv/lowest/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m venv .venv/lowest
	$(BIN)/python -m tools.lowest_versions > .venv/lowest/constraints.txt
	.venv/lowest/bin/python -m pip install -q --disable-pip-version-check \
		-c .venv/lowest/constraints.txt -e ".[test]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	touch $@

.venv/dev .venv/bench: .venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e ".[$*]"
	touch $@ .venv/base
