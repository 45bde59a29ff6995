"""The result of `zone`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._input.containers import count_rows, is_lazy, unwrapped
from .._novelty import as_share, known
from .._results import Labelled, Result, saved_as
from .._types import Booleans, Data, Floats, Integers
from .._vote import VoteResult
from .cells import Cells, aligned
from .history import as_paths, read_field
from .lazy import map_cells, masked
from .mesh import Mesh
from .model import ZoneModel


@saved_as("zones", "labels silhouette medoids loss score vote n_far", model="_model")
@dataclass(frozen=True, eq=False, repr=False)
class ZoneResult(Labelled):
    """A zone map and a silhouette map, both of the grid's shape.

    Attributes
    ----------
    labels
        Each cell's zone, numbered by the rising norm of the medoids; -1 outside.
    silhouette
        Each cell's silhouette; NaN outside.
    medoids
        The field's value at each zone's medoid, in the form and the units given. For a history
        it is a path, so they are zones by steps by components.
    loss
        The weighted sum of the distances from the cells to their zones' medoids, after scaling.
    score
        The weighted mean silhouette.
    vote
        The vote that chose the number of zones, if a range was given. Its `structure_found` says
        whether the field has natural zones.
    n_far
        How many far cells were kept from taking a zone. They have labels and
        silhouettes, but count as if their weight were 0.
    """

    labels: Integers
    silhouette: Floats
    medoids: Floats
    loss: float
    score: float
    vote: VoteResult | None
    n_far: int = 0
    _model: ZoneModel | None = None

    @property
    def n_zones(self) -> int:
        """The number of zones."""
        return len(self.medoids)

    def predict(
        self, field: Data, *, mask: ArrayLike | None = None, elements: Any = None
    ) -> Integers:
        """The zones of another field, such as another load step: -1 outside, else the nearest.

        Tensors are read, components scaled and small pieces joined as in the fit, so the fitted
        field gives `labels`. The exception is `connected=True`: a cell gets the nearest medoid all
        the same, so the zones need not be in one piece.

        Parameters
        ----------
        field
            Any grid, with the components of the fit, and after `history=True` with its steps.
            Named columns are matched by name.
        mask
            True for the cells to keep.
        elements
            For `min_region`, if the field is on another mesh than that of the fit.

        Examples
        --------
        >>> cf.zone([[0.0], [0.1], [5.0], [5.1]], 2).predict([[[4.0], [np.nan], [1.0]]])
        array([[ 1, -1,  0]])
        """
        model = self._fitted()
        if is_lazy(unwrapped(field)) and model.min_region > 1:
            raise ValueError("pieces reach across blocks, so compute the field first")

        def label(cells: Cells) -> Integers:
            on = None if model.mesh is None else model.mesh.on
            return replace(model, mesh=Mesh.read(elements, on, cells.inside.shape)).predict(cells)

        is_on_other_mesh = elements is not None and model.min_region > 1
        return self._map(label if is_on_other_mesh else model.predict, field, mask, np.intp)

    def novelty(self, field: Data, *, mask: ArrayLike | None = None) -> Floats:
        """For each cell of another field, a score that rises with its strangeness; NaN outside.

        It is the distance to the nearest zone, in units of that zone's own spread in each
        direction. An ordinary cell has about 1.

        Parameters
        ----------
        field, mask
            As for `predict`.
        """
        return self._map(self._fitted().scores, field, mask, np.float64)

    def is_novel(
        self, field: Data, share: float = 0.01, *, mask: ArrayLike | None = None
    ) -> Booleans:
        """Which cells of another field are unlike every zone; false outside the mask.

        Parameters
        ----------
        field, mask
            As for `predict`.
        share
            About this share of ordinary cells is flagged too.
        """
        limit = known(self._fitted().novelty).limit(as_share(share))
        return self.novelty(field, mask=mask) > limit

    def _map(
        self, function: Callable[[Cells], NDArray[Any]], field: Data, mask: Any, dtype: type
    ) -> NDArray[Any]:
        components = self._fitted().components
        field, mask = unwrapped(field), aligned(mask, field)
        if is_lazy(field):
            lazy: NDArray[Any] = map_cells(
                function, masked(as_paths(field, components), components, mask), components, dtype
            )
            return lazy
        if count_rows(field) == 0 and not components.history:
            return np.empty(np.shape(field)[: -len(components.shape)] or 0, dtype)
        values, _ = read_field(field, components.history, components.names)
        return function(Cells.read(as_paths(values, components), components, mask))

    @property
    def _has_history(self) -> bool:
        return self._model is not None and self._model.components.history

    def _fitted(self) -> ZoneModel:
        if self._model is None:
            raise ValueError(
                "this result is from clusterfit 0.1, which did not keep the metric; "
                "zone the field again"
            )
        return self._model

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `Result.save`. The maps of a Dask array are computed for it."""
        Result.save(self._computed(), path)

    def _computed(self) -> Self:
        return replace(self, labels=np.asarray(self.labels), silhouette=np.asarray(self.silhouette))

    def _count_clusters(self) -> int:
        return self.n_zones

    def __repr__(self) -> str:
        lazy = is_lazy(self.labels)
        sizes: Iterable[int] = (
            [] if lazy else np.bincount(self.labels.ravel() + 1, minlength=self.n_zones + 1)[1:]
        )
        lines = [
            f"ZoneResult(n_zones={self.n_zones}, grid={self.labels.shape}, "
            + (f"steps={self.medoids.shape[1]}, " if self._has_history else "")
            + ("from a sample, " if lazy else f"cells={sum(sizes)}, ")
            + f"loss={self.loss:.6g}, score={self.score:.4f})"
        ]
        if self.vote is not None and self.vote.structure_found is False:
            lines.append(
                "  The field has no natural zones: its values pass smoothly into one another, "
                "so choose n_zones for your purpose."
            )
        if self.n_far:
            lines.append(f"  Far cells were kept from taking a zone: {self.n_far}.")
        if emptied := [zone for zone, size in enumerate(sizes) if not size]:
            lines.append(f"  No piece as large as min_region is left of the zones {emptied}.")
        return "\n".join(lines)
