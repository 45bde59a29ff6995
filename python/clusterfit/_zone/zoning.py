"""`zone`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core as core
from .._data import Dataset, Metric, Scaling, as_metric, kind_of_arrays, read
from .._data.places import Places
from .._input.containers import is_lazy
from .._input.options import as_count, as_counts, as_flag, as_seed
from .._novelty import keep_members
from .._types import Booleans, Count, Data, Floats, Integers, MetricLike, RandomState, Scale
from .._vote import VoteResult
from .._workers import meanwhile
from .cells import Cells, aligned, as_mask, on_grid
from .components import Components
from .connected import check_metric, connected_zones, medoids_of
from .count import fit_zones, without_cells
from .history import as_paths, read_field
from .lazy import Silhouettes, map_cells, masked
from .lazy_sample import sample_cells
from .mesh import Mesh, adjacency_of
from .model import ZoneModel, fit_scaling, scaled
from .result import ZoneResult


def zone(
    field: Data,
    n_zones: Count | Iterable[Count],
    *,
    mask: ArrayLike | None = None,
    tensor: Literal["voigt", "engineering"] | bool | None = None,
    sample_weight: ArrayLike | None = None,
    history: bool = False,
    elements: Any = None,
    on: Literal["nodes", "elements"] | None = None,
    connected: bool = False,
    min_region: Count = 1,
    metric: MetricLike = "sqeuclidean",
    p: float | None = None,
    scale: Scale = None,
    include_self: bool = False,
    random_state: RandomState = 0,
    **options: Any,
) -> ZoneResult:
    """Divide a mesh, an image or a volume into zones of like values, by k-medoids.

    Parameters
    ----------
    field
        A grid of any number of axes, followed by the components; or a table with a row for each
        node or element. Cells with a NaN, and those that a masked array hides, are left out. A Dask
        array is fitted on a sample, and gives lazy maps.
    n_zones
        The number of zones, or several for the vote to choose from.
    mask
        True for the cells to keep, in the grid's shape.
    tensor
        How to read tensors, whose distance then does not depend on the axes. By default, a field
        that ends in 2 x 2 or 3 x 3 holds them. "voigt" reads the components as xx, yy, xy, as
        xx, yy, zz, xy or as xx, yy, zz, yz, xz, xy; "engineering" too, but with shears that are
        doubled. False takes the last axis for plain components.
    sample_weight
        Each cell's area or volume, in the grid's shape, so that the zones follow the part and not
        the mesh. A whole number acts as that many copies of the cell.
    history
        Whether the first axis of the field is the load step. A cell then gets one zone for its
        whole path, and is left out if any step has a NaN. The mask and weights have no such axis.
    elements
        The node numbers of each element, from 0: an array, or meshio's cell blocks. Triangles,
        quadrilaterals, tetrahedra, pyramids, wedges and hexahedra may be linear or quadratic.
    on
        Whether the field is on the "nodes" or the "elements". By default its length tells.
    connected
        Makes each zone one piece. Neighbours share a face, and nodes an edge of an element.
    min_region
        On a grid or a mesh, a piece of fewer cells joins the neighbouring zone whose medoid it is
        nearest to.
    metric
        A name or a function of two cells; `help(pairwise_distances)` lists them. Under
        "sqeuclidean", "cosine" and "correlation" the time is linear in the cells. Under others,
        the silhouettes take time in their square.
    p, **options
        The metric's options.
    scale
        For plain components of different sizes: "standard", "robust", "minmax", "log" or "asinh",
        or a dict of these by component.
    include_self
        Whether a cell counts in the mean distance to its own zone.
    random_state
        An integer, a NumPy `Generator` or `RandomState`, or None for a fresh seed.

    Examples
    --------
    >>> image = np.array([[[0.0], [0.1], [5.0]], [[np.nan], [5.2], [5.1]]])
    >>> cf.zone(image, 2).labels
    array([[ 0,  0,  1],
           [-1,  1,  1]])
    """
    request = _Request(
        as_counts(n_zones, "n_zones", least=2),
        as_metric(metric, p, **options),
        scale,
        as_flag(connected, "connected"),
        as_count(min_region, "min_region"),
        as_flag(include_self, "include_self"),
        as_seed(random_state),
    )
    if not kind_of_arrays(request.metric).has_columns:
        raise ValueError("zone needs the field's values, not precomputed distances")
    mask, sample_weight = aligned(mask, field), aligned(sample_weight, field)
    values, names = read_field(field, as_flag(history, "history"))
    components = (Components.of_history if history else Components.of)(values.shape, names, tensor)
    components.check_options(request.metric, scale)
    values = as_paths(values, components)
    grid = components.grid(values.shape)
    if elements is None and on is not None:
        raise ValueError(f"on={on!r} needs the elements of the mesh")
    request = replace(request, mesh=None if elements is None else Mesh.read(elements, on, grid))
    request.check_neighbours(grid, is_lazy(values))
    if is_lazy(values):
        return _zone_lazily(masked(values, components, mask), components, sample_weight, request)
    if request.connected and request.mesh is not None:
        # A node of no element, such as a reference point, would need a zone to itself.
        mask = request.mesh.used() & (mask is None or on_grid(as_mask(mask), "mask", grid))
    cells = Cells.read(values, components, mask)
    return _zone_cells(cells, cells.weights(sample_weight), request)[0]


@dataclass(frozen=True)
class _Request:
    counts: tuple[int, ...]
    metric: Metric
    scale: Scale
    connected: bool
    min_region: int
    include_self: bool
    seed: int
    mesh: Mesh | None = None

    def check_neighbours(self, grid: tuple[int, ...], is_lazy: bool) -> None:
        """Refuses options that need the neighbours of cells, if those are not known."""
        if self.connected:
            check_metric(self.metric)
        elif self.min_region == 1:
            return
        option = "connected=True" if self.connected else "min_region"
        if is_lazy:
            raise ValueError(
                f"{option} needs the field in memory, since pieces reach across the blocks of a "
                "Dask array"
            )
        if len(grid) == 1 and self.mesh is None:
            raise ValueError(f"{option} needs elements, since a node list has no neighbours")


class _Fit(NamedTuple):
    """Zones in the order in which they were found."""

    labels: Integers
    medoids: Integers
    loss: float
    vote: VoteResult | None
    #: The far cells, if they had to be left out.
    far: Booleans | None


def _zone_lazily(
    field: Data, components: Components, sample_weight: Any, request: _Request
) -> ZoneResult:
    sample = sample_cells(field, components, sample_weight, request.seed)
    result, weights = _zone_cells(sample.cells, sample.weights, request)
    model = result._fitted()
    silhouettes = Silhouettes(
        model, sample.cells.values, sample.places, weights, result.labels, result.silhouette
    )
    return replace(
        result,
        labels=map_cells(model.predict, field, components, np.intp),
        silhouette=map_cells(silhouettes, field, components, np.float64),
        loss=result.loss * sample.stands_for,
    )


def _zone_cells(
    cells: Cells, weights: Floats | None, request: _Request
) -> tuple[ZoneResult, Floats | None]:
    """The result, and the weights that it was fitted with."""
    data, scaling = _as_dataset(cells, weights, request)
    fit = _fit(data, cells, weights, request)
    vote, far = fit.vote, fit.far
    weights = weights if far is None else without_cells(far, weights)

    medoids, loss = cells.values[fit.medoids], fit.loss
    order = _by_norm(cells.components.as_vectors(medoids))
    model = ZoneModel(
        cells.components,
        scaling,
        data.keep(fit.medoids),
        np.argsort(order),
        request.min_region,
        None,
        request.mesh,
    )
    labels = fitted = model.numbers.take(fit.labels)
    del fit
    zones = cells.spread(labels, -1)
    if request.min_region > 1:
        zones = zones.copy()
        rows, added = model.join_small_pieces(zones, cells)
        # Under huge weights the loss is infinite, as that of the fit is.
        with np.errstate(over="ignore"):
            loss += float(added.sum() if weights is None else added @ weights[rows])
        labels = zones[cells.inside]
        if np.count_nonzero(np.bincount(labels, weights)) < 2:
            raise ValueError(f"min_region={request.min_region} leaves one zone; pass a smaller one")
    with meanwhile(partial(keep_members, data, fitted, weights), data.n_rows) as members:
        found = core.silhouette(
            data.source,
            labels.astype(np.int64, copy=False),
            include_self=request.include_self,
            weights=weights,
        )
        model = replace(model, novelty=members())
    result = ZoneResult(
        labels=zones,
        silhouette=cells.spread(found["values"], np.nan),
        medoids=medoids[order].reshape(-1, *cells.components.shape),
        loss=loss,
        score=found["score"],
        vote=vote,
        n_far=0 if far is None else int(np.count_nonzero(far)),
        _model=model,
    )
    return result, weights


def _fit(data: Dataset, cells: Cells, weights: Floats | None, request: _Request) -> _Fit:
    n_zones, vote = request.counts[0], None
    if not request.connected or len(request.counts) > 1:
        fit, vote, far = fit_zones(data, request.counts, weights, request.seed)
        if not request.connected:
            return _Fit(fit.labels, fit.medoids, fit.loss, vote, far)
        n_zones = fit.n_clusters
    adjacency = adjacency_of(cells.inside.shape, request.mesh)
    labels = connected_zones(data, adjacency, cells.inside, weights, n_zones, request.min_region)
    return _Fit(labels, *medoids_of(data, labels, weights), vote, None)


def _as_dataset(
    cells: Cells, weights: Floats | None, request: _Request
) -> tuple[Dataset, Scaling | None]:
    count = len(cells.values) if weights is None else np.count_nonzero(weights)
    if count < request.counts[0] or len(cells.values) == request.counts[0]:
        causes = "the mask and NaN" if weights is None else "the mask, NaN and weights of 0"
        raise ValueError(
            f"{count} cells are left after {causes}: too few for {request.counts[0]} zones"
        )
    with cells.naming_faults():
        values = cells.components.as_vectors(cells.values)
        scaling = fit_scaling(values, request.scale, cells.components, weights)
        values = scaled(values, scaling, cells.components)
        data = read(values, request.metric, weights=weights)
        if isinstance(data.kind, Places):
            data = Dataset(replace(data.kind, names=cells.components.names), data.values)
        if scaling is not None and data.kind.is_numeric and not data.kind.is_scalable:
            raise ValueError(f"the metric {request.metric.name!r} takes no scale; pass scale=None")
        _ = data.source
    return data, scaling


def _by_norm(medoids: Floats) -> Integers:
    norms = np.linalg.norm(medoids / (np.abs(medoids).max() or 1), axis=1)
    return np.lexsort((*medoids.T[::-1], norms))
