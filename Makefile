# Everything is installed into virtual environments inside the checkout.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')

.PHONY: demo test lint build wheel bench

demo: build
	$(BIN)/python examples/wine.py

test: build .venv/group-test
	cargo test --locked
	# Only two processes, since each has a thread for every core.
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: build .venv/group-test .venv/group-lint
	# Not `cargo fmt`, which misses the files that a registry's macro declares.
	rustfmt --check --edition 2024 $(filter %.rs,$(SOURCES)) benches/*/*.rs examples/*.rs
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

.venv/group-%: pyproject.toml | .venv/pip-upgraded
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

# Dependency groups need pip 25.1.
.venv/pip-upgraded:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	touch $@

# Zig links against an old glibc, so the wheel runs on any Linux since 2014, without Docker.
wheel: .venv/group-demo .venv/group-wheel
	PATH="$(CURDIR)/$(BIN):$$PATH" maturin build --release --locked --zig --compatibility manylinux2014 --out dist
	$(BIN)/maturin sdist --out dist

# The peers, some of them GPL, get an environment of their own. Pinned BLAS kernels would slow them.
BENCH ?= overall/table_targets.py
bench: .venv-bench/ready build
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=python:tests:benches .venv-bench/bin/python benches/$(BENCH)

.venv-bench/ready: benches/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --requirement $<
	touch $@
