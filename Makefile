# Everything is installed into virtual environments inside the checkout.
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHONS := python3 python3.14 python3.13 python3.12 python3.11
PYTHON ?= $(shell for name in $(PYTHONS); do $$name $(NEW_ENOUGH) 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')

# maturin refuses to choose between .venv and an active conda environment.
unexport CONDA_PREFIX

.PHONY: demo test test-oldest lint build wheel bench always

demo: build
	$(BIN)/python examples/wine.py

test: build .venv/group-test
	cargo test --locked
	# Only two processes, since each has a thread for every core.
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

# The Python tests again, on the oldest libraries that pyproject.toml allows.
test-oldest: build .venv-oldest/ready
	PYTHONPATH="$(CURDIR)/python" .venv-oldest/bin/python -m pytest --numprocesses 2 --dist worksteal

.venv-oldest/ready: pyproject.toml .venv-oldest/pip-upgraded
	.venv-oldest/bin/python .ci/oldest.py > .venv-oldest/oldest.txt
	.venv-oldest/bin/python -m pip install --quiet --prefer-binary --group oldest --requirement .venv-oldest/oldest.txt
	touch $@

lint: build .venv/group-test .venv/group-lint
	# Not `cargo fmt`, which misses the files that a registry's macro declares.
	rustfmt --check --edition 2024 $(filter %.rs,$(SOURCES)) tests/*.rs benches/*/*.rs examples/*.rs
	cargo clippy --locked --all-targets --all-features -- -D warnings
	# As a Rust dependency, without the bindings.
	cargo clippy --locked -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml clusterfit._clusterfit

build: .venv/built

.venv/built: .venv/group-demo $(SOURCES)
	VIRTUAL_ENV="$(CURDIR)/.venv" $(BIN)/maturin develop --release --locked
	touch $@

.venv/group-%: pyproject.toml .venv/pip-upgraded
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

# An environment is made anew if its Python is gone or too old. Dependency groups need pip 25.1.
.venv/pip-upgraded .venv-oldest/pip-upgraded .venv-bench/pip-upgraded: always
	@if ! { [ -f $@ ] && $(@D)/bin/python $(NEW_ENOUGH); } 2>/dev/null; then \
		if ! "$(PYTHON)" $(NEW_ENOUGH) 2>/dev/null; then \
			echo "clusterfit needs Python 3.11 or later. Name one with: make PYTHON=/path/to/python" >&2; \
			exit 1; \
		fi; \
		echo "Creating $(@D) with $(PYTHON)"; \
		"$(PYTHON)" -m venv --clear $(@D) && $(@D)/bin/python -m pip install --quiet 'pip>=25.1' && touch $@; \
	fi

# Zig links against an old glibc, so the wheel runs on any Linux since 2014, without Docker.
wheel: .venv/group-demo .venv/group-wheel
	PATH="$(CURDIR)/$(BIN):$$PATH" maturin build --release --locked --zig --compatibility manylinux2014 --out dist
	$(BIN)/maturin sdist --out dist

# The peers, some of them GPL, get an environment of their own. Pinned BLAS kernels would slow them.
BENCH ?= overall/table_targets.py
bench: .venv-bench/ready build
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=python:tests:benches .venv-bench/bin/python benches/$(BENCH)

.venv-bench/ready: benches/requirements.txt .venv-bench/pip-upgraded
	.venv-bench/bin/python -m pip install --quiet --requirement $<
	touch $@
