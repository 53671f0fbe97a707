PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.lock

.PHONY: demo test bounds check wheel bench lock

demo: .venv/.graph
	$(BIN)/alsobought demo

test: .venv/.dev
	$(BIN)/python -m pytest -q -n 2 --dist loadfile --no-loadscope-reorder

# The tests that reach the kernels, with every index checked.
bounds: .venv/.dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile -m kernels tests

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Install a wheel outside the checkout, as a user would, and use it with no extra and with each.
wheel: .venv/.base
	$(INSTALL) uv
	.ci/wheel

# make bench ARGS="pairs neighbours --instacart ~/instacart"
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

lock: .venv/.base
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

.venv/.base: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/.graph: .venv/.base
	$(INSTALL) -e ".[graph]" || echo "The graph extra does not install here; going on without it."
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.base
	$(INSTALL) -e ".[$*]"
	touch $@
