"""How well the vote recovers known clusters, beside two usual recipes, and how it judges clouds."""

import argparse
import csv
import time
import warnings
from collections.abc import Iterable, Iterator

import clusterfit as cf
import numpy as np
import vote_clouds
import vote_problems
from harness.datasets import MissingDataError, outside, standardised
from harness.timing import print_header, print_row
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from vote_problems import Problem


def by_vote(problem: Problem) -> cf.VoteResult:
    function = cf.vote if problem.informative else cf.choose_k
    return function(problem.values, **problem.options or {})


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
        yield vote_problems.beside(values, labels)


def texts(kind: str) -> Iterator[Problem]:
    for path in sorted(outside("wide/index.csv").parent.glob(f"*_{kind}.npz")):
        with np.load(path) as arrays:
            values, labels = arrays["X"].astype(np.float32), arrays["y"].astype(int) - 1
        held = sparse.csr_array(values) if kind == "tfidf" else values
        yield Problem(held, labels, None, {"metric": "cosine"})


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
            peer(standardised(p.values), range(2, max(11, int(1.25 * p.labels.max()) + 3)))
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
        compare("sentence embeddings", texts("minilm"), with_peers=False)
        compare("TF-IDF matrices", texts("tfidf"), with_peers=False)
    except MissingDataError as reason:
        print_row("tables", f"skipped: {reason}")
    generated = (
        vote_problems.generated(np.random.default_rng([seed, run])) for run in range(count)
    )
    compare("generated", generated, with_peers)


def solve_hard_cases(seed: int, runs: int) -> None:
    print_header("Hard case", f"Right, of {runs}")
    for make in vote_problems.HARD_CASES:
        problems = (make(np.random.default_rng([seed, run])) for run in range(runs))
        print_row(make.__name__.replace("_", " "), sum(map(vote_problems.is_solved, problems)))


def judge_clouds(seed: int, runs: int, sizes: list[int]) -> None:
    print_header("Rows", "Clouds", "Called structured", "Which")
    kinds = [*vote_clouds.CLOUDS, *vote_clouds.CLOUDS_WITH_OPTIONS]
    for n_rows in sizes:
        alarms = []
        for number, kind in enumerate(kinds):
            for run in range(runs):
                random = np.random.default_rng([seed, n_rows, number, run])
                alarms += [kind] * bool(
                    vote_clouds.vote_on_cloud(kind, random, n_rows).structure_found
                )
        print_row(f"{n_rows:,}", runs * len(kinds), len(alarms), ", ".join(alarms))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tables", "cases", "clouds"])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--count", type=int, default=40, help="the number of generated problems")
    parser.add_argument("--runs", type=int, default=5, help="of each hard case and cloud")
    parser.add_argument(
        "--rows", type=int, nargs="+", default=[30, 100, 1000, 5000], help="of the clouds"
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
