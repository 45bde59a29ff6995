"""How each candidate is scaled, clustered and scored."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._cluster.paths import BY_COUNT, FAMILIES, Clusterer, CountClusterer, EstimatorClusterer, Fit
from .._data import Dataset, Metric
from .._indices.registry import INDICES, scores
from .._input.options import as_choice, as_list
from .._types import Floats, Integers, Scale
from .subsets import Subset

TOO_FEW_ROWS = "too few rows"
TOO_FEW_DISTINCT = "too few distinct rows"
#: The published method tries these counts, and the default's table has a row for each.
USUAL_COUNTS = tuple(range(2, 11))
POINTS = (30, 15, 10, 5)
#: The columns of the table whose names a user's index must not take.
_OTHER_COLUMNS = (
    "features n_clusters family agreeing total left_out smallest_cluster loss gain valley"
)


@dataclass(frozen=True)
class Index:
    """One of the core's or of the default vote's own, or the user's `function`."""

    name: str
    function: Callable[[Any, Integers], float] | None = None

    @property
    def higher_is_better(self) -> bool:
        return self.name not in INDICES or INDICES[self.name]["higher_is_better"]

    def scores(
        self, data: Dataset, labelings: Sequence[Integers], weights: Floats | None
    ) -> list[float]:
        if self.function is None:
            return scores(
                self.name,
                data,
                [labels.astype(np.int64, copy=False) for labels in labelings],
                weights=weights,
            )
        # Copies, so that the function cannot change what the next one sees.
        values = data.values if data.kind.has_columns else data.distances()
        return [float(self.function(_copied(values), labels.copy())) for labels in labelings]


PUBLISHED_INDICES = tuple(map(Index, ("davies_bouldin", "dunn", "silhouette")))


def _copied(values: Any) -> Any:
    return values.copy() if isinstance(values, np.ndarray) else values


@dataclass(frozen=True)
class Settings:
    """It pickles, and so can travel to a worker."""

    #: The clusterer that the user chose, or None for all families.
    algorithm: Clusterer | CountClusterer | None
    #: What makes a given number of clusters.
    clusterer: CountClusterer
    n_init: int | None
    #: None leaves them to the method.
    indices: tuple[Index, ...] | None
    points: Floats | Integers
    scale: Scale
    seed: int

    def seed_for(self, subset: Subset, n_clusters: int) -> int:
        """The same wherever, and beside whichever others, the candidate is run."""
        digest = hashlib.blake2b(repr((self.seed, subset, n_clusters)).encode(), digest_size=8)
        return int.from_bytes(digest.digest())

    def fit(self, data: Dataset, subset: Subset, n_clusters: int, weights: Floats | None) -> Fit:
        """`data` has only the columns of `subset`."""
        seed = self.seed_for(subset, n_clusters)
        return self.clusterer.fit(data, n_clusters, n_init=self.n_init, seed=seed, weights=weights)


def read_algorithm(
    algorithm: Any, metric: Metric
) -> tuple[Clusterer | CountClusterer | None, CountClusterer]:
    """The first two fields of `Settings`."""
    if hasattr(algorithm, "get_params"):
        return (EstimatorClusterer(algorithm),) * 2
    usual = next(clusterer for clusterer in BY_COUNT if clusterer.takes(metric))
    named: dict[str, Clusterer | CountClusterer | None] = {"auto": None}
    named |= {clusterer.name: clusterer for clusterer in BY_COUNT}
    named |= {family.name: family for family in FAMILIES}
    chosen = named[as_choice(algorithm, "algorithm", named)]
    if not isinstance(chosen, CountClusterer):
        return chosen, usual
    if not chosen.takes(metric):
        raise ValueError(
            f'{algorithm} cannot use the metric {metric.name}; pass algorithm="{usual.name}"'
        )
    return chosen, chosen


def read_indices(indices: Any) -> tuple[Index, ...] | None:
    """A function goes by its name, with a number if the table has such a column."""
    if isinstance(indices, str) and indices == "auto":
        return None
    found: dict[str, Index] = {}
    for given in as_list(indices, "indices", 100):
        if not callable(given):
            found[as_choice(given, "index", INDICES)] = Index(given)
            continue
        stem = str(getattr(getattr(given, "func", given), "__name__", "index"))
        stem = stem.strip("<>").removesuffix("_points")
        taken = {*found, *INDICES, *_OTHER_COLUMNS.split()}
        names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 3)))
        name = next(name for name in names if name not in taken)
        found[name] = Index(name, given)
    return tuple(found.values())
