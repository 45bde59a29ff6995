name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # With the newest libraries, and then with the oldest that pyproject.toml allows.
  checks:
    runs-on: ubuntu-24.04
    env:
      # The oldest Rust that Cargo.toml allows. Each later clippy brings new warnings.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v6
        with:
          # The manuals of earlier releases are tested from the history.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: bash .ci/run

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        # One abi3 wheel serves 3.11 and later. Free-threaded Python needs a wheel of its own.
        python: ["3.11", "3.14t"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --upgrade pip maturin
      - name: Build for an old glibc
        if: runner.os == 'Linux'
        run: |
          python -m pip install --group wheel
          maturin build --release --locked --zig --compatibility manylinux2014 --interpreter python --out dist
      - name: Build
        if: runner.os != 'Linux'
        run: maturin build --release --locked --interpreter python --out dist
      - run: python -m pip install dist/*.whl
      - name: Test the wheel
        if: matrix.python == '3.11'
        run: |
          python -m pip install --group test
          python -m pytest tests
      # Some libraries that the other tests use have no free-threaded wheels.
      - name: Test the kernels and the threading
        if: matrix.python != '3.11'
        run: |
          python -m pip install pytest hypothesis scikit-learn
          python -m pytest tests/data/test_distances.py tests/indices/test_indices.py tests/cluster/test_{kmeans,kmedoids}.py tests/package/test_{invariance,process}.py
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}-${{ matrix.python }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install maturin && maturin sdist --out dist
      - run: python -m pip install dist/*.tar.gz scikit-learn pandas && python examples/wine.py
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
