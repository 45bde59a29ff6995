"""The matrix of distances under the less common metrics, against SciPy and scikit-learn."""

import clusterfit as cf
import numpy as np
from harness.timing import Comparison, close, duration, hardware, print_header, print_row, run
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

N_ROWS = 1500


def comparison(values: np.ndarray, metric: str, **options: object) -> Comparison:
    peers = {"scikit-learn": lambda: pairwise_distances(values, metric=metric, **options)}
    if metric != "haversine":
        peers["SciPy"] = lambda: cdist(values, values, metric, **options)
    return Comparison(lambda: cf.pairwise_distances(values, metric=metric, **options), peers, close)


def comparisons(n_columns: int) -> dict[str, Comparison]:
    random = np.random.default_rng(n_columns)
    amounts, flags = (
        random.gamma(2, size=(N_ROWS, n_columns)),
        random.random((N_ROWS, 8 * n_columns)) < 0.3,
    )
    weights, inverse = random.random(n_columns), np.linalg.inv(np.cov(amounts.T))
    return {
        "jaccard": comparison(flags, "jaccard"),
        "dice": comparison(flags, "dice"),
        "braycurtis": comparison(amounts, "braycurtis"),
        "canberra": comparison(amounts, "canberra"),
        "seuclidean": comparison(amounts, "seuclidean", V=weights),
        "mahalanobis": comparison(
            amounts[: N_ROWS * 8 // (n_columns + 4)], "mahalanobis", VI=inverse
        ),
        **{
            f"minkowski, p = {p}, w": comparison(amounts, "minkowski", p=p, w=weights)
            for p in (1, 2)
        },
        "haversine": comparison(random.uniform(-1.5, 1.5, (N_ROWS, 2)), "haversine"),
    }


def main() -> None:
    print(hardware())
    print_header("Metric", "Columns", "Ours", "Fastest peer", "Ratio", "Agrees")
    for n_columns in (4, 64):
        for name, each in comparisons(n_columns).items():
            found = run(each, rounds=1, seconds_per_turn=0.05, pause=0)
            ratio = f"{found.ratio:.1f}x"
            print_row(name, n_columns, duration(found.seconds), found.peer, ratio, found.agrees)


if __name__ == "__main__":
    main()
