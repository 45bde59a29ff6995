"""How well zones keep under other seeds, axes and meshes; with `time`, how long the calls take."""

import sys
from functools import partial
from itertools import combinations

import clusterfit as cf
import numpy as np
from harness import timing
from harness.datasets import blobs, outside
from sklearn.metrics import adjusted_rand_score

SEEDS = range(5)


def measured_gradients() -> np.ndarray:
    shifts = np.loadtxt(outside("dic_displacement.txt"))[:, 2:].reshape(200, 300, 2)
    return np.stack(np.gradient(shifts, 12, axis=(1, 0)), axis=-1).reshape(-1, 2, 2)


def crack_tensors() -> np.ndarray:
    strains = np.loadtxt(outside("crack_strain.txt"), delimiter=";", usecols=(7, 9, 9, 8))
    return (strains / [100, 1, 1, 100]).reshape(-1, 2, 2)


def steadiness() -> None:
    """Each figure is an adjusted Rand index; for seeds, the least of all pairs."""
    timing.print_header(
        "Field", "Zones", "Five seeds", "Axes turned", "Mesh regraded", "Unweighted"
    )
    turn = np.array([[np.cos(0.6), -np.sin(0.6)], [np.sin(0.6), np.cos(0.6)]])
    for title, field in {
        "Image correlation": measured_gradients(),
        "Crack": crack_tensors(),
    }.items():
        # The cells with the most strain are divided into up to eight.
        parts = (
            1 + 8 * np.linalg.norm(field, axis=(1, 2)).argsort().argsort() ** 2 // len(field) ** 2
        )
        regraded, areas = field.repeat(parts, axis=0), (1 / parts).repeat(parts)
        for count in (4, 5, 6, 7):
            maps = [cf.zone(field, count, random_state=seed).labels for seed in SEEDS]
            figures = [
                min(adjusted_rand_score(*pair) for pair in combinations(maps, 2)),
                *(
                    adjusted_rand_score(maps[0], labels)
                    for labels in (
                        cf.zone(turn @ field @ turn.T, count).labels,
                        cf.zone(regraded, count, sample_weight=areas).predict(field),
                        cf.zone(regraded, count).predict(field),
                    )
                ),
            ]
            timing.print_row(title, str(count), *(f"{figure:.3f}" for figure in figures))
        chosen = [cf.zone(field, range(2, 11), random_state=seed).n_zones for seed in SEEDS]
        timing.print_row(title, "2 to 10", ", ".join(map(str, chosen)) + " zones", "", "", "")


def field_calls(side: int) -> dict[str, timing.Call]:
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    field = np.stack([np.sin(5 * x) * y, np.cos(4 * y), x * y, np.hypot(x, y)], axis=-1)
    field += np.random.default_rng(0).normal(scale=0.05, size=field.shape)
    tensors = field.reshape(side, side, 2, 2)
    fitted = cf.zone(tensors[:: 1 + side // 100, :: 1 + side // 100], 5)
    return {
        "`zone`, 2 x 2 tensors, 5 zones": partial(cf.zone, tensors, 5),
        "with `sample_weight`": partial(cf.zone, tensors, 5, sample_weight=1 + x),
        "with `min_region=20`": partial(cf.zone, tensors, 5, min_region=20),
        "with 2 to 10 zones": partial(cf.zone, tensors, range(2, 11)),
        "`ZoneResult.predict`": partial(fitted.predict, tensors),
    }


def table_calls(n_rows: int) -> dict[str, timing.Call]:
    values, labels = blobs(n_rows, 8)
    fit = partial(cf.kmeans, n_clusters=10)
    return {
        "`profile`, 8 columns, 10 clusters": partial(cf.profile, values, labels),
        "`is_novel`, after its first use": partial(fit(values).is_novel, values),
        "`stability`, without its 21 fits": partial(cf.stability, np.arange(n_rows), labels.take),
    }


def times() -> None:
    timing.print_header("Call", "Rows or cells", "Time", "Rows or cells", "Time")
    for prepare, sizes, power in ((field_calls, (32, 3163), 2), (table_calls, (1000, 10**6), 1)):
        calls = [prepare(size) for size in sizes]
        for title in calls[0]:
            cells = [
                text
                for size, call in zip(sizes, calls, strict=True)
                for text in (
                    f"{size**power:,}",
                    timing.duration(timing.best_time(call[title], 0.2)[1]),
                )
            ]
            timing.print_row(title, *cells)


if __name__ == "__main__":
    print(timing.hardware())
    times() if sys.argv[1:] == ["time"] else steadiness()
