"""Group acoustic-emission hits, and find the features that separate them.

python examples/acoustic_emission.py hits.csv peak_freq rise_time amplitude energy counts
"""

import argparse
import time

import clusterfit as cf
import pandas as pd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="a CSV file with a header and one hit a row")
    parser.add_argument("features", nargs="+", help="the columns to choose from")
    parser.add_argument("--method", choices=["robust", "published"], default="robust")
    parser.add_argument("--max-features", type=int)
    parser.add_argument("--max-clusters", type=int, default=10)
    parser.add_argument("--plot", metavar="IMAGE", help="also draw the vote into this file")
    arguments = parser.parse_args()

    try:
        hits = pd.read_csv(arguments.path, usecols=arguments.features)[arguments.features]
        start = time.perf_counter()
        result = cf.vote(
            hits,
            range(2, arguments.max_clusters + 1),
            method=arguments.method,
            max_features=arguments.max_features,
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
    print(
        f"\n{len(hits):,} hits in {seconds:.1f} s, {1000 * seconds / len(table):.2f} ms a candidate"
    )
    if arguments.plot:
        from clusterfit import plot

        plot.vote(result, hits)[0].figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
