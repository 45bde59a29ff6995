"""Group acoustic-emission hits, and find the features that separate them.

python examples/acoustic_emission.py hits.csv peak_freq rise_time amplitude energy counts
python examples/acoustic_emission.py hits.csv peak_freq energy --decimal ','
"""

import argparse
import time
from typing import Any

import clusterfit as cf
import pandas as pd


def read_table(path: str, separator: str, **options: Any) -> pd.DataFrame:
    table = pd.read_csv(path, sep=separator, skipinitialspace=True, index_col=False, **options)
    return table.rename(columns=str.strip)


def find_separator(path: str, features: list[str]) -> str:
    """The one with which the header has most of the features. A name may hold any of the others."""
    return max(
        ",;\t|", key=lambda mark: read_table(path, mark, nrows=0).columns.isin(features).sum()
    )


def read_hits(path: str, features: list[str], separator: str, decimal: str) -> pd.DataFrame:
    advice = f"If {separator!r} is not its separator, pass --separator, such as ';' or '\\t'"
    try:
        table = read_table(path, separator, decimal=decimal)
    except pd.errors.ParserError as error:
        raise ValueError(f"{str(error).strip()}. {advice}") from None
    if missing := [feature for feature in features if feature not in table]:
        raise ValueError(f"the columns {missing} are not among {list(table)}. {advice}")
    return table.dropna(how="all")[features]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", help="a CSV file with a header and one hit a row")
    parser.add_argument("features", nargs="+", help="the columns to choose from")
    parser.add_argument("--separator", help=r"between columns, by default found; \t is a tab")
    parser.add_argument("--decimal", default=".", help="the decimal mark")
    parser.add_argument("--log", nargs="+", default=[], help="columns to take the logarithm of")
    parser.add_argument("--method", choices=["robust", "published"], default="robust")
    parser.add_argument("--max-features", type=int)
    parser.add_argument("--max-clusters", type=int, default=10)
    parser.add_argument("--plot", metavar="IMAGE", help="also draw the vote into this file")
    arguments = parser.parse_args()

    try:
        separator = arguments.separator or find_separator(arguments.path, arguments.features)
        separator = separator.replace(r"\t", "\t")
        hits = read_hits(arguments.path, arguments.features, separator, arguments.decimal)
        start = time.perf_counter()
        result = cf.vote(
            hits,
            range(2, arguments.max_clusters + 1),
            method=arguments.method,
            max_features=arguments.max_features,
            scale=dict.fromkeys(arguments.log, "log"),
        )
    except (OSError, TypeError, ValueError) as error:
        parser.exit(1, f"{arguments.path}: {error}\n")
    seconds = time.perf_counter() - start

    table = pd.DataFrame(result.table)
    shown = [
        "features",
        "n_clusters",
        "davies_bouldin",
        "dunn",
        "silhouette",
        "total",
        "smallest_cluster",
    ]
    print(result, table[shown].head(10).to_string(index=False), sep="\n\n")
    medians = pd.DataFrame(cf.profile(hits, result.labels))
    print("\nMedians", medians.pivot(index="feature", columns="cluster", values="median"), sep="\n")
    print(
        f"\n{len(hits):,} hits in {seconds:.1f} s, {1000 * seconds / len(table):.2f} ms a candidate"
    )
    if arguments.plot:
        from clusterfit import plot

        plot.vote(result, hits)[0].figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
