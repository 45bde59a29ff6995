"""How close k-medoids comes to proven optima, and `sampled` to `fasterpam`."""

from functools import partial

import clusterfit as cf
import kmedoids
import numpy as np
from harness.datasets import blobs, crack_strains, p_median_problems
from harness.timing import best_time, duration, hardware, print_header, print_row


def p_median() -> None:
    def ours(**options: int):
        return lambda matrix, count: (
            cf.kmedoids(matrix, count, metric="precomputed", **options).loss
        )

    def peer(matrix: np.ndarray, count: int) -> float:
        return min(
            kmedoids.fasterpam(matrix.T, count, random_state=seed, n_cpu=1).loss
            for seed in range(10)
        )

    problems = list(p_median_problems())
    print_header(f"{len(problems)} p-median graphs", "Mean gap", "Optima reached", "Time")
    solvers = {
        "default": ours(),
        "`n_init=1`": ours(n_init=1),
        "`n_init=100`": ours(n_init=100),
        "`kmedoids.fasterpam`, best of ten": peer,
    }
    for title, solve in solvers.items():
        gaps, seconds = [], 0.0
        for _, matrix, count, optimum in problems:
            loss, taken = best_time(partial(solve, matrix, count), 0.05)
            gaps.append(loss / optimum - 1)
            seconds += taken
        print_row(title, f"{np.mean(gaps):.3%}", gaps.count(0), duration(seconds))


def sampled() -> None:
    print_header("`sampled` over `fasterpam`", "Mean excess loss", "Worst of 10 seeds", "Time")
    problems = {
        f"20,000 x {n_columns}, {kind}, k = {count}": (
            blobs(20_000, n_columns, spread=spread)[0],
            count,
            "euclidean",
        )
        for n_columns, kind, spread in (
            (2, "blobs", 3),
            (8, "blobs", 3),
            (8, "one blob", 0),
            (32, "blobs", 1),
        )
        for count in (10, 100)
    }
    problems["crack strains, k = 5"] = crack_strains(), 5, "sqeuclidean"
    for title, (values, count, metric) in problems.items():
        fit = partial(cf.kmedoids, values, count, metric=metric)
        runs = [
            best_time(partial(fit, method="sampled", random_state=seed), 0) for seed in range(10)
        ]
        excess = np.array([run.loss for run, _ in runs]) / fit(method="fasterpam").loss - 1
        print_row(
            title,
            f"{excess.mean():.2%}",
            f"{excess.max():.2%}",
            duration(np.mean([seconds for _, seconds in runs])),
        )


if __name__ == "__main__":
    print(hardware())
    p_median()
    sampled()
