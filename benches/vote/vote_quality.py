"""How well the vote recovers known clusters, beside two usual recipes, and how it judges clouds."""

import argparse
import csv
import time
import warnings
from collections.abc import Iterable, Iterator

import clusterfit as cf
import numpy as np
import vote_problems
from harness.datasets import MissingDataError, outside, standardised
from harness.timing import print_header, print_row
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from vote_problems import Problem

COUNTS = range(2, 11)


def by_vote(problem: Problem, **options: int) -> cf.VoteResult:
    function = cf.vote if problem.informative else cf.choose_k
    return function(problem.values, **(problem.options or {}) | options)


def by_silhouette(values: np.ndarray, counts: range) -> np.ndarray:
    labelings = [KMeans(count, n_init=3, random_state=0).fit_predict(values) for count in counts]
    return max(labelings, key=lambda labels: cf.silhouette_score(values, labels))


def by_bic(values: np.ndarray, counts: range) -> np.ndarray:
    mixtures = [GaussianMixture(count, random_state=0).fit(values) for count in counts]
    return min(mixtures, key=lambda mixture: mixture.bic(values)).predict(values)


def agreement(problem: Problem, labels: np.ndarray) -> float:
    known = problem.labels >= 0
    return float(adjusted_rand_score(problem.labels[known], labels[known]))


def tables(kind: str, seed: int | None = None) -> Iterator[Problem]:
    """With a seed, each has six columns of junk."""
    with outside("tables/index.csv").open(encoding="utf-8") as file:
        entries = [entry for entry in csv.DictReader(file) if entry["kind"] == kind]
    for number, entry in enumerate(entries):
        with np.load(outside(f"tables/{entry['name']}.npz")) as arrays:
            values, labels = arrays["X"].astype(float), arrays["y"].astype(int) - 1
        if seed is not None:
            values = vote_problems.with_junk(values, np.random.default_rng([seed, number]))
        count = int(entry["k"])
        counts = COUNTS if count < 10 else range(2, int(1.25 * count) + 2)
        yield vote_problems.beside(values, labels, n_clusters=counts)


def compare(title: str, problems: Iterable[Problem], with_peers: bool) -> None:
    problems, start = list(problems), time.process_time()
    results = [by_vote(problem) for problem in problems]
    seconds = (time.process_time() - start) / len(problems)
    means = [
        np.mean(
            [agreement(*pair) for pair in zip(problems, (r.labels for r in results), strict=True)]
        )
    ]
    for peer in (by_silhouette, by_bic) if with_peers else ():
        labelings = (
            peer(standardised(p.values), (p.options or {}).get("n_clusters", COUNTS))
            for p in problems
        )
        means.append(np.mean([agreement(*pair) for pair in zip(problems, labelings, strict=True)]))
    found = sum(bool(result.structure_found) for result in results)
    cells = [f"{mean:.2f}" for mean in means] + [""] * (3 - len(means))
    print_row(f"{len(problems)} {title}", *cells, found, f"{seconds:.2f} s")


def compare_all(seed: int, count: int, with_peers: bool) -> None:
    print_header(
        "Problems",
        "`vote`",
        "k-means, best silhouette",
        "GaussianMixture, best BIC",
        "With structure",
        "CPU time each",
    )
    try:
        compare("measured tables", tables("measured"), with_peers)
        compare("with junk", tables("measured", seed), with_peers)
        compare("synthetic sets", tables("synthetic"), with_peers)
    except MissingDataError as reason:
        print_row("tables", f"skipped: {reason}")
    generated = (
        vote_problems.generated(np.random.default_rng([seed, run])) for run in range(count)
    )
    compare("generated", generated, with_peers)


def solve_hard_cases(seed: int, runs: int) -> None:
    print_header("Hard case", f"Right, of {runs}", "Adjusted Rand")
    for make in vote_problems.HARD_CASES:
        scores, right = [], 0
        for run in range(runs):
            problem = make(np.random.default_rng([seed, run]))
            result = by_vote(problem, random_state=run)
            scores.append(agreement(problem, result.labels))
            has_count = result.structure_found and result.n_clusters == problem.labels.max() + 1
            right += bool(has_count and scores[-1] > 0.95)
        print_row(make.__name__.replace("_", " "), right, f"{np.mean(scores):.2f}")


def judge_clouds(seed: int, runs: int, sizes: list[int]) -> None:
    print_header("Rows", "Clouds", "Called structured", "Which")
    for n_rows in sizes:
        alarms = []
        for number, (kind, make) in enumerate(vote_problems.CLOUDS.items()):
            for run in range(runs):
                random = np.random.default_rng([seed, n_rows, number, run])
                alarms += [kind] * bool(
                    cf.vote(make(random, n_rows, random.integers(2, 9))).structure_found
                )
        print_row(f"{n_rows:,}", runs * len(vote_problems.CLOUDS), len(alarms), ", ".join(alarms))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tables", "cases", "clouds"])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--count", type=int, default=40, help="the number of generated problems")
    parser.add_argument("--runs", type=int, default=5, help="of each hard case and cloud")
    parser.add_argument(
        "--rows", type=int, nargs="+", default=[30, 100, 1000, 100_000], help="of the clouds"
    )
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.only in (None, "tables"):
        compare_all(arguments.seed, arguments.count, not arguments.no_peers)
    if arguments.only in (None, "cases"):
        solve_hard_cases(arguments.seed, arguments.runs)
    if arguments.only in (None, "clouds"):
        judge_clouds(arguments.seed, arguments.runs, arguments.rows)


if __name__ == "__main__":
    main()
