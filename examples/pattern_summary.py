"""Reduce many interval patterns to a few summaries.

    python examples/pattern_summary.py [patterns.csv]

The file has the columns NAME_lo and NAME_hi for each attribute, empty where a pattern lacks it,
and expected_support. With no file, patterns are generated.
"""

import argparse
import time

import clusterfit as cf
import numpy as np
import pandas as pd


def read(path: str) -> tuple[list[dict], pd.Series]:
    table = pd.read_csv(path)
    attributes = [column.removesuffix("_lo") for column in table if column.endswith("_lo")]
    patterns = [
        {
            name: (row[f"{name}_lo"], row[f"{name}_hi"])
            for name in attributes
            if pd.notna(row[f"{name}_lo"]) or pd.notna(row[f"{name}_hi"])
        }
        for row in table.to_dict("records")
    ]
    return patterns, table["expected_support"]


def generate(count: int) -> tuple[list[dict], np.ndarray]:
    """As a miner finds them: many variants of a few frequent intervals, alone and combined."""
    random = np.random.default_rng(0)
    peaks = random.integers(0, 500, size=(6, 2))
    patterns = []
    for size in random.integers(1, 4, count):
        pattern = {}
        for attribute in np.sort(random.choice(len(peaks), size, replace=False)):
            peak = int(random.choice(peaks[attribute]))
            pattern[f"A{attribute + 1}"] = (
                peak - int(random.integers(1, 8)),
                peak + int(random.integers(1, 8)),
            )
        patterns.append(pattern)
    return patterns, 4000 * random.uniform(0.8, 1, count) / [len(pattern) for pattern in patterns]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?")
    parser.add_argument("--count", type=int, default=20_000, help="how many patterns to generate")
    parser.add_argument(
        "-w", type=float, default=0.5, help="the weight of the support, from 0 to 1"
    )
    parser.add_argument("--plot", metavar="IMAGE", help="also draw SFC's path into this file")
    arguments = parser.parse_args()

    patterns, supports = read(arguments.path) if arguments.path else generate(arguments.count)
    start = time.perf_counter()
    result = cf.summarize_patterns(patterns, supports, w=arguments.w)
    print(f"{result} in {time.perf_counter() - start:.1f} s. The largest:")
    for summary in sorted(result.summaries, key=lambda summary: -summary.size)[:10]:
        ranges = ", ".join(
            f"{name} {low:g} to {high:g}" for name, (low, high) in summary.ranges.items()
        )
        print(
            f"{summary.size:6} patterns, "
            f"support {summary.min_support:.0f} to {summary.max_support:.0f}: {ranges}"
        )
    if arguments.plot:
        from clusterfit import plot

        plot.sfc_path(result).figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
