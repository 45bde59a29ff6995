"""The kinds of data, and which one a call gets."""

from typing import Any

import numpy as np

from .._input.arrays import as_floats
from .._input.containers import is_lazy_frame
from .._input.lazy import loaded
from .._input.options import as_choice
from .._types import Booleans, Data, Floats, MetricLike
from .callable import Callable, Objects
from .dataset import Dataset
from .kind import Kind
from .mahalanobis import Mahalanobis
from .metrics import ABOUT, EUCLIDEAN, Metric
from .mixed import Mixed
from .numeric import Numeric
from .places import Places
from .precomputed import Precomputed
from .sparse import Sparse
from .standardised import Standardised

#: The first that accepts the data reads it.
KINDS: tuple[type[Kind], ...] = (
    Precomputed,
    Callable,
    Objects,
    Mixed,
    Standardised,
    Mahalanobis,
    Places,
    Sparse,
    Numeric,
)

#: The names of each metric's options.
OPTIONS = {
    **{name: tuple(about["options"]) for name, about in ABOUT.items() if name[0] != "_"},
    **{name: options for kind in KINDS for name, options in kind.metrics.items()},
}
METRICS = {
    **{name: Metric(name) for name in OPTIONS},
    EUCLIDEAN.name: EUCLIDEAN,
    **{alias: Metric(name) for name, about in ABOUT.items() for alias in about["names"][1:]},
}


def as_metric(metric: MetricLike, p: Any = None, **options: Any) -> Metric:
    """scikit-learn's `n_jobs` is accepted, and has no effect."""
    options.pop("n_jobs", None)
    options = options if p is None else {**options, "p": p}
    if callable(metric):
        return Metric("callable", options, metric)
    plain = METRICS[as_choice(metric, "metric", METRICS)]
    if not options:
        return plain
    for option in options:
        takers = [repr(name) for name in OPTIONS if option in OPTIONS[name]]
        if not takers:
            raise TypeError(f"unexpected argument {option!r} for the metric {metric!r}")
        if repr(plain.name) not in takers:
            raise ValueError(
                f"{option} is only for metric={' or '.join(takers)}, not for {metric!r}"
            )
    arrays = {name: as_floats(value, name) for name, value in options.items() if value is not None}
    chosen = Metric(
        plain.name, {name: array.astype(np.float64).ravel() for name, array in arrays.items()}
    )
    _ = chosen.geometry  # The core checks the options.
    return chosen


def kind_of(data: Data, metric: Metric) -> type[Kind]:
    # Asking each kind would take a fifth of a small call.
    if type(data) is np.ndarray and metric.function is None:
        return _OF_ARRAYS.get(metric.name, Numeric)
    return _first_to_accept(data, metric)


def kind_of_arrays(metric: Metric) -> type[Kind]:
    """For where no data is at hand."""
    return _first_to_accept(np.empty((1, 1)), metric)


def _first_to_accept(data: Data, metric: Metric) -> type[Kind]:
    return next((kind for kind in KINDS if kind.accepts(data, metric)), Numeric)


_OF_ARRAYS = {name: kind_of_arrays(METRICS[name]) for name in OPTIONS}


def read(
    data: Data, metric: Metric, ignored: Booleans | None = None, weights: Floats | None = None
) -> Dataset:
    """See `Kind.fit`."""
    data = loaded(data) if is_lazy_frame(data) else data
    return Dataset(*kind_of(data, metric).fit(data, metric, ignored, weights))
