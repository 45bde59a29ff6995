from collections.abc import Callable, Sequence
from typing import Any, Final, Protocol, Self, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from ._types import Floats, Integers

__all__ = [
    "MOST_BYTE_COLUMNS",
    "OPTIMISED",
    "VERSION",
    "Adjacency",
    "Centers",
    "Gaussians",
    "Landscape",
    "RunningSums",
    "Source",
    "SparseCenters",
    "available_threads",
    "byte_distances",
    "byte_source",
    "cached",
    "callable_source",
    "cap_simd",
    "check_finite",
    "check_labels",
    "coordinates",
    "cross_source",
    "cut",
    "dense_clusters",
    "dense_distances",
    "dense_source",
    "distances",
    "divide",
    "fit_mixture",
    "fit_mixtures",
    "geometry",
    "get_num_threads",
    "grow_mixtures",
    "has_room_for_threads",
    "hierarchy",
    "indices",
    "kmeans",
    "kmeans_sample",
    "kmedoids",
    "leiden",
    "limit_own_threads",
    "match_faces",
    "matrix_rounding",
    "mean_distances",
    "memory_limit",
    "merged_totals",
    "metrics",
    "most_likely",
    "nearest_clusters",
    "neighbors",
    "reachability_tree",
    "rows_beyond",
    "sample_members",
    "score_candidates",
    "scores",
    "set_num_threads",
    "silhouette",
    "simd",
    "sparse_metrics",
    "sparse_source",
    "stored_source",
    "sum_clusters",
    "sum_nearest",
    "sums",
    "tidy_structure",
    "to_row_major",
    "unfit_centers",
    "watch",
]

_Selection: TypeAlias = tuple[int, int] | Integers
_Labels: TypeAlias = NDArray[np.int64]

# runtime.rs, layout.rs

VERSION: Final[str]
OPTIMISED: Final[bool]

def available_threads() -> int: ...
def set_num_threads(count: int) -> None: ...
def watch(observer: Callable[[str, int, int], object] | None) -> None: ...
def limit_own_threads(count: int | None) -> None: ...
def has_room_for_threads(count: int) -> bool: ...
def get_num_threads() -> int: ...
def cap_simd(name: str) -> None: ...
def simd() -> str: ...
def memory_limit() -> int | None: ...
def to_row_major(source: Floats, n_rows: int, target: Floats) -> None: ...

# registries.rs

class _Metric(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def options(self) -> dict[str, Any]: ...

class _MetricAbout(TypedDict):
    names: list[str]
    options: list[str]
    columns: str

class _IndexAbout(TypedDict):
    name: str
    higher_is_better: bool
    always_euclidean: bool

def metrics() -> list[_MetricAbout]: ...
def geometry(metric: _Metric) -> str: ...
def indices() -> list[_IndexAbout]: ...

# source.rs, dense.rs, stored.rs

@final
class Source:
    @property
    def unit_exponent(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def tie(self) -> float: ...

def dense_source(
    values: Floats,
    others: Floats | None = None,
    *,
    n_columns: int,
    metric: _Metric,
    purpose: str = "any",
) -> Source: ...
def dense_distances(
    values: Floats, others: Floats | None, *, n_columns: int, metric: _Metric, out: Floats
) -> None: ...
def check_finite(values: Floats, *, n_columns: int) -> None: ...
def stored_source(values: Floats, *, n_columns: int | None) -> Source: ...
def matrix_rounding(values: Floats) -> float: ...

# bytes.rs

MOST_BYTE_COLUMNS: Final[int]
_Bytes: TypeAlias = NDArray[np.uint8]

def byte_source(
    values: _Bytes, others: _Bytes | None = None, *, n_columns: int, dtype: str, metric: str
) -> Source: ...
def byte_distances(
    values: _Bytes, others: _Bytes | None, *, n_columns: int, dtype: str, metric: str, out: Floats
) -> None: ...

# centers.rs

@final
class Centers:
    def __new__(cls, values: Floats, *, n_columns: int, metric: _Metric) -> Self: ...
    def nearest(self, values: Floats) -> Integers: ...
    def losses(self, values: Floats) -> Floats: ...

# callable.rs

def callable_source(
    between: Callable[[int, int], float], *, count: int, n_columns: int | None = None
) -> Source: ...

# sparse.rs

_Table: TypeAlias = tuple[Floats, tuple[Integers, Integers] | None]

def sparse_source(
    table: _Table,
    others: _Table | None = None,
    *,
    n_columns: int,
    metric: str,
    purpose: str = "any",
) -> Source: ...
def sparse_metrics() -> list[str]: ...

@final
class SparseCenters:
    def __new__(cls, table: _Table, *, n_columns: int, metric: str) -> Self: ...
    def distances(self, table: _Table, out: Floats) -> bool: ...
    def nearest(self, table: _Table) -> Integers: ...

def tidy_structure(
    starts: NDArray[np.int32], columns: NDArray[np.int32], *, n_columns: int
) -> list[Integers] | None: ...

# distances.rs

def distances(
    source: Source, *, rows: _Selection, columns: _Selection, out: Floats, in_unit: bool = False
) -> None: ...
def sums(source: Source, *, members: _Selection, queries: _Selection) -> Floats: ...

# hdbscan.rs

@type_check_only
class DenseClusters(TypedDict):
    labels: Integers
    probabilities: Floats
    reaches: Floats

def reachability_tree(
    source: Source, *, min_samples: int, alpha: float
) -> tuple[Integers, Floats]: ...
def dense_clusters(
    ends: Integers,
    lengths: Floats,
    *,
    min_cluster_size: int,
    max_cluster_size: int | None,
    selection: str,
    epsilon: float,
    allow_single_cluster: bool,
) -> DenseClusters: ...

# hierarchy.rs

def hierarchy(
    source: Source, method: str, *, weights: Floats | None, memory_limit: int | None
) -> Floats: ...
def cut(children: Integers, *, n_rows: int) -> Integers: ...

# leiden.rs

def leiden(
    indices: Integers,
    *,
    originals: Integers | None,
    rank_weights: Floats,
    resolutions: Floats,
    tolerance: float | None,
    seed: int,
) -> list[tuple[Integers, float]]: ...

# neighbors.rs

def neighbors(
    source: Source, n_neighbors: int, *, candidates: tuple[int, int], queries: _Selection
) -> tuple[Integers, Floats]: ...

# gaussians.rs

class _Parameters(TypedDict):
    covariance: str
    centers: Floats
    units: Floats
    constant: NDArray[np.bool_]
    weights: Floats
    means: Floats
    covariances: Floats

class _MixtureFit(TypedDict):
    parameters: _Parameters
    labels: Integers
    mean_log_likelihood: float
    bic: float
    n_iter: int
    converged: bool

def fit_mixture(
    values: Floats,
    n_clusters: int,
    *,
    n_columns: int,
    covariance: str | None,
    init: str | Floats | Integers,
    first_weights: Floats | None,
    first_covariances: Floats | None,
    n_init: int | None,
    max_iter: int,
    tolerance: float,
    regularization: float | None,
    weights: Floats | None,
    seed: int,
) -> _MixtureFit: ...

@final
class Gaussians:
    def __new__(
        cls,
        *,
        covariance: str,
        centers: Floats,
        units: Floats,
        constant: NDArray[np.bool_],
        weights: Floats,
        means: Floats,
        covariances: Floats,
    ) -> Self: ...
    def sums(self, values: Floats, weights: Floats | None) -> Floats: ...
    def maximise(self, totals: Floats, regularization: float | None) -> list[Floats]: ...
    def n_parameters(self) -> int: ...
    def means(self) -> Floats: ...
    def covariances(self) -> Floats: ...
    def predict(self, values: Floats) -> Integers: ...
    def predict_proba(self, values: Floats) -> Floats: ...
    def log_densities(self, values: Floats) -> Floats: ...

# indices.rs

@type_check_only
class Silhouettes(TypedDict):
    values: Floats
    score: float
    within: Floats
    nearest: Floats
    neighbor: Integers
    clusters: _Labels
    cluster_scores: Floats

def silhouette(
    source: Source | Floats,
    labels: _Labels,
    *,
    ignored: int | None = None,
    include_self: bool = False,
    weights: Floats | None = None,
    rows: Integers | None = None,
) -> Silhouettes: ...
def scores(
    source: Source,
    labelings: Sequence[_Labels],
    *,
    name: str,
    ignored: int | None = None,
    weights: Floats | None = None,
) -> list[float]: ...
def check_labels(
    labels: _Labels, *, n_rows: int, ignored: int | None, weights: Floats | None
) -> None: ...

# kmeans.rs

class _KMeansFit(TypedDict):
    labels: Integers
    centers: Floats
    inertia: float
    n_iter: int
    converged: bool

def kmeans(
    source: Source,
    n_clusters: int,
    *,
    n_columns: int,
    init: str | Floats,
    effort: str,
    n_init: int | None,
    max_iter: int,
    tolerance: float | None,
    sample_size: int | None,
    weights: Floats | None,
    seed: int,
) -> _KMeansFit: ...
def kmeans_sample(
    n_rows: int, *, size: int, weights: Floats | None, seed: int
) -> tuple[Integers, Floats]: ...

# kmedoids.rs

class _KMedoidsFit(TypedDict):
    labels: Integers
    medoids: Integers
    loss: float
    n_iter: int
    converged: bool
    method: str

def kmedoids(
    source: Source,
    n_clusters: int,
    *,
    method: str,
    init: str | Integers,
    n_init: int | None,
    max_iter: int,
    weights: Floats | None,
    seed: int,
) -> _KMedoidsFit: ...
def divide(
    source: Source,
    members: Integers,
    n_parts: int,
    *,
    method: str,
    init: str,
    max_iter: int,
    seed: int,
) -> Integers: ...

# mixture.rs

class _Mixture(TypedDict):
    labels: Integers
    coefficients: Floats
    bic: float
    overlap: float

def grow_mixtures(
    tables: Sequence[tuple[Floats, list[float], int]],
    *,
    start: Integers | None,
    most_components: int,
    patience: int,
    own_covariances: bool,
) -> list[list[_Mixture]]: ...
def fit_mixtures(
    values: Floats,
    labelings: Sequence[Integers],
    *,
    n_columns: int,
) -> list[_Mixture]: ...
def most_likely(values: Floats, coefficients: Floats, *, n_columns: int) -> Integers: ...

# structure.rs

class _Borders(TypedDict):
    labels: Integers
    pairs: Integers
    depths: Floats

@final
class Landscape:
    def __new__(
        cls,
        leading: Floats,
        *,
        all: tuple[Floats, Floats] | None,
        neighbors: Integers,
        edges: Integers,
        lengths: Floats,
        rows_in_ball: int,
    ) -> Landscape: ...
    def parts(self, labels: Integers, least_size: int) -> Integers: ...
    def borders(
        self,
        labelings: Sequence[Integers],
        *,
        least_depth: tuple[float, float] | None = None,
    ) -> list[_Borders]: ...

# vote.rs

def score_candidates(
    subsets: Sequence[tuple[Source, Sequence[tuple[int, int]]]],
    *,
    algorithm: str,
    n_init: int | None,
    indices: Sequence[str],
) -> list[list[tuple[float, int, list[float]] | None]]: ...

# sfc.rs

def merged_totals(
    source: Source, labels: Integers, *, own_sums: Floats, cluster: int, n_clusters: int
) -> Floats: ...
def cached(source: Source) -> Source | None: ...
def cross_source(values: Floats, *, n_columns: int) -> Source: ...
def unfit_centers(source: Source) -> Integers: ...
def nearest_clusters(
    source: Source, labels: Integers, *, new: _Selection, doubtful: _Selection
) -> Integers: ...
def mean_distances(source: Source, labels: Integers, *, new: _Selection, out: Floats) -> None: ...

@type_check_only
class _Merges(TypedDict):
    first: Integers
    second: Integers
    totals: Floats

@final
class RunningSums:
    def __new__(cls, data: Source, labels: Integers) -> Self: ...
    def merge(self, first: int, second: int) -> None: ...
    def repair(self, max_sweeps: int) -> int: ...
    def labels(self) -> Integers: ...
    def sizes(self) -> Integers: ...
    def silhouettes(self) -> Floats: ...
    def own_sums(self) -> Floats: ...
    def totals(self) -> Floats: ...
    def merges(self) -> _Merges: ...

# summaries.rs

@type_check_only
class ClusterSums(TypedDict):
    counts: Integers
    masses: Floats
    deviations: Floats
    squares: Floats
    lengths: Floats
    checksum: int

def sum_nearest(
    values: Floats, centers: Floats, *, n_columns: int, metric: _Metric, weights: Floats | None
) -> ClusterSums: ...
def sum_clusters(
    source: Source, labels: Integers, *, anchors: Floats, weights: Floats | None
) -> ClusterSums: ...
def coordinates(source: Source, rows: _Selection) -> tuple[Floats, float]: ...
def rows_beyond(values: Floats, *, low: Floats, high: Floats) -> Integers: ...

# members.rs

def sample_members(
    labels: Integers, *, weights: Floats | None, size: int
) -> tuple[Integers, Floats]: ...

# zone.rs

def match_faces(corners: NDArray[np.uint32], n_nodes: int) -> Integers: ...

_Regions: TypeAlias = tuple[Floats, Floats, Floats]

@final
class Adjacency:
    @staticmethod
    def of_grid(shape: Sequence[int]) -> Adjacency: ...
    @staticmethod
    def of_pairs(count: int, pairs: NDArray[np.uint32]) -> Adjacency: ...
    def between(self, groups: Integers, n_groups: int) -> Adjacency: ...
    def small_pieces(self, zones: Integers, min_size: int) -> Integers: ...
    def join_pieces(self, zones: Integers, costs: Floats, min_size: int) -> Integers: ...
    def merge(self, regions: _Regions, quota: int, smaller_than: float) -> Integers: ...
    def pool(self, regions: _Regions, groups: Integers, n_groups: int) -> Floats: ...
    def move_borders(
        self, regions: _Regions, zones: Integers, n_zones: int, min_size: float, reach: int
    ) -> tuple[Integers, int]: ...
