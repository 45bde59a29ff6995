"""How well the vote recovers known clusters among junk columns, and how it judges pure noise."""

import argparse
import time
from collections.abc import Iterable

import clusterfit as cf
import numpy as np
import vote_problems
from datasets import MissingDataError, standardised
from racing import print_header, print_row
from sklearn.metrics import adjusted_rand_score
from vote_problems import Problem


def published(values: np.ndarray) -> cf.VoteResult:
    # On wide tables its winners are pairs in any case, and all subsets would be billions.
    return cf.vote(
        values, method="published", n_init=3, max_features=4 if values.shape[1] <= 10 else 2
    )


def all_columns(values: np.ndarray) -> cf.VoteResult:
    return cf.choose_k(standardised(values), method="published", indices=["silhouette"])


METHODS = {
    "`robust`": cf.vote,
    "`published`": published,
    "all columns, best silhouette": all_columns,
}


def compare(title: str, problems: Iterable[Problem]) -> None:
    problems = list(problems)
    for name, method in METHODS.items():
        start = time.perf_counter()
        pairs = [(problem, method(problem.values)) for problem in problems]
        seconds = (time.perf_counter() - start) / len(pairs)
        agreement = np.mean(
            [adjusted_rand_score(problem.labels, result.labels) for problem, result in pairs]
        )
        clean = np.mean([set(result.features) <= problem.informative for problem, result in pairs])
        verdicts = [result.structure_found for _, result in pairs]
        found = "" if None in verdicts else f"{np.mean(verdicts):.0%}"
        print_row(
            f"{len(pairs)} {title}",
            name,
            f"{agreement:.3f}",
            f"{clean:.0%}",
            found,
            f"{seconds:.2f} s",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--count", type=int, default=60, help="the number of generated problems")
    arguments = parser.parse_args()

    print_header("Problems", "Method", "Adjusted Rand", "No junk", "Structure found", "Time each")
    compare("generated", vote_problems.generated(arguments.count, arguments.seed))
    try:
        compare("real sets", vote_problems.real(arguments.seed))
    except MissingDataError as reason:
        print_row("real sets", f"skipped: {reason}")
    for kind in ("gaussian", "uniform", "correlated"):
        verdicts = [
            cf.vote(vote_problems.noise(kind, arguments.seed + run)).structure_found
            for run in range(20)
        ]
        print_row(f"20 of {kind} noise", "`robust`", "", "", f"{np.mean(verdicts):.0%}", "")


if __name__ == "__main__":
    main()
