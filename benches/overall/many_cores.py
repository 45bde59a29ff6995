"""Each main call's serial share, and the gain that it predicts on larger machines.

The share is Karp and Flatt's: the one with which Amdahl's law gives the measured gain of all this
machine's threads over one. So it includes all that threads lose to each other. The gains on 16 and
64 cores are predictions from that law, which ignore the memory's bandwidth.

That takes an idle machine. On a busy one, `--least` gives a lower bound on the share instead: the
part of the processor time that the calling thread spends itself, while the others have no work.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import clusterfit as cf
import numpy as np
from harness import datasets, timing


def strain_field(side: int) -> np.ndarray:
    """Three components, as smooth waves with some noise."""
    random = np.random.default_rng(0)
    places = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2), axis=-1)
    waves = np.sin(places @ random.normal(0, 4, (2, 12)) + random.uniform(0, 6, 12))
    return waves @ random.normal(size=(12, 3)) + random.normal(0, 0.1, (side, side, 3))


def on_table(
    function: Callable[..., object], shape: tuple[int, int], *arguments: object, **options: object
) -> timing.Call:
    return partial(function, datasets.table(*shape)[0], *arguments, **options)


def silhouette(n_rows: int, metric: str) -> timing.Call:
    X, labels = datasets.table(n_rows, 16)
    data = cf.pairwise_distances(X) if metric == "precomputed" else X
    return partial(cf.silhouette_score, data, labels, metric=metric)


CALLS: dict[str, Callable[[], timing.Call]] = {
    "`silhouette`, 30,000 x 16": lambda: silhouette(30_000, "euclidean"),
    "`silhouette`, precomputed, 8,000": lambda: silhouette(8000, "precomputed"),
    "`kmeans`, 200,000 x 16, k = 100": lambda: on_table(cf.kmeans, (200_000, 16), 100),
    "`kmedoids`, FasterPAM, 15,000 x 16, k = 20": lambda: on_table(
        cf.kmedoids, (15_000, 16), 20, method="fasterpam", n_init=1
    ),
    "`neighbors`, 30,000 x 50": lambda: on_table(cf.neighbors, (30_000, 50), 15),
    "`vote`, 20,000 x 8": lambda: on_table(cf.vote, (20_000, 8)),
    "`sfc`, 20,000 x 8": lambda: on_table(cf.sfc, (20_000, 8)),
    "`zone`, 1,000,000 cells, 5 zones": lambda: partial(cf.zone, strain_field(1000), 5),
    "`zone`, 1,000,000 cells, 2 to 10": lambda: partial(cf.zone, strain_field(1000), range(2, 11)),
}


def best_times(call: timing.Call, counts: list[int], rounds: int) -> list[float]:
    """For each number of threads, taken in turns."""
    times = np.full(len(counts), np.inf)
    for _ in range(rounds):
        for position, count in enumerate(counts):
            cf.set_num_threads(count)
            times[position] = min(times[position], timing.best_time(call, 0.1)[1])
    return list(times)


def least_share(call: timing.Call) -> float:
    call()
    own, total = time.thread_time(), time.process_time()
    call()
    return (time.thread_time() - own) / (time.process_time() - total)


def gain(serial_share: float, n_cores: int) -> float:
    return 1 / (serial_share + (1 - serial_share) / n_cores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the rows whose title has one of these")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--least", action="store_true", help="only bound the share from below")
    arguments, threads = parser.parse_args(), cf.get_num_threads()
    if threads < 2:
        parser.error("it takes at least two cores to measure a serial share")
    print(timing.hardware())
    predictions = "Predicted on 16 cores", "Predicted on 64"
    titles = ["Least serial share"] if arguments.least else ["Measured gain", "Serial share"]
    timing.print_header("Call", *titles, *predictions)
    for title, prepare in CALLS.items():
        if not any(part in title for part in arguments.only or [""]):
            continue
        if arguments.least:
            measured, share = [], least_share(prepare())
        else:
            alone, together = best_times(prepare(), [1, threads], arguments.rounds)
            measured = [f"{alone / together:.2f}x"]
            share = min(max((threads * together / alone - 1) / (threads - 1), 0), 1)
        gains = (f"{gain(share, n_cores):.0f}x" for n_cores in (16, 64))
        timing.print_row(title, *measured, f"{share:.1%}", *gains)
