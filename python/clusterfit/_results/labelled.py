"""The base of results that have labels, and what their `relabel` gives."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._input.blocks import columns_in_blocks
from .._input.containers import is_lazy
from .._input.named_labels import NamedLabels
from .._types import Data, Floats, Integers
from .base import Result
from .schema import saved_as

Label = int | str
#: The label of noise, and of cells outside a mask, as a number and as text.
NO_CLUSTER = (-1, "-1")
#: The methods that give a column for each cluster, and how the columns of merged clusters combine.
_BY_COLUMN: dict[str, np.ufunc] = {"transform": np.minimum, "predict_proba": np.add}
_MOST_SHOWN = 12


class Labelled(Result):
    """A result whose `labels` number its clusters from 0."""

    def relabel(self, mapping: Mapping[Any, Label]) -> RelabelledResult:
        """The same result with other labels, which name, merge and order its clusters.

        Parameters
        ----------
        mapping
            The new label of some or all clusters: text, or integers. Clusters that get the same
            label are merged, and the others keep theirs. Names are in the order in which they
            come here, before the clusters that have none.

        Examples
        --------
        >>> fit = cf.kmeans([[0], [1], [10], [11], [20]], 3, init=[0, 2, 4])
        >>> named = fit.relabel({0: "quiet", 1: "loud", 2: "loud"})
        >>> named.clusters, named.predict([[2], [19]]).tolist()
        (('quiet', 'loud'), ['quiet', 'loud'])
        """
        original, present, order = self._labelling()
        changes = _as_changes(mapping, {*present}, order)
        new = [changes.get(label, label) for label in present]
        order = [*changes.values(), *(label for label in order if label not in changes)]
        if any(isinstance(label, str) for label in new):
            new, order = [str(label) for label in new], [str(label) for label in order]
        else:
            order.sort()
        # Noise is no cluster under any name, unless it is merged with one.
        counted = {*new[1:]}.difference(NO_CLUSTER)
        clusters = tuple(label for label in dict.fromkeys(order) if label in counted)
        return RelabelledResult(original, tuple(new), clusters)

    def _labelling(self) -> tuple[Any, list[Label], list[Label]]:
        """The fit; the labels that its -1, 0, 1 and so on have now; and the clusters in order."""
        numbers: list[Label] = list(range(-1, self._count_clusters()))
        return self, numbers, numbers[1:]

    def _count_clusters(self) -> int:
        return int(self.n_clusters)  # type: ignore[attr-defined]

    @property
    def _by_cluster(self) -> tuple[str, ...]:
        """The attributes that have an item for each cluster, if the result has them."""
        return ("centers", "medoids", "summaries")

    def _computed(self) -> Self:
        """With arrays in place of Dask's."""
        return self


@saved_as("relabelled", "original new_labels clusters", labels="_saved_labels")
@dataclass(frozen=True, eq=False, repr=False)
class RelabelledResult(Labelled):
    """A result under the labels that `relabel` gave it.

    `labels`, `predict`, `transform` and `predict_proba` follow them. So do `centers`, `medoids` and
    the like, unless clusters were merged, which leaves no single centre. All else is that of the
    fit, such as its silhouettes and its loss.

    Attributes
    ----------
    original
        The result as it was fitted.
    new_labels
        The new label for each of its labels -1, 0, 1 and so on.
    clusters
        The labels of the clusters, in their order.
    """

    original: Any
    new_labels: tuple[Label, ...]
    clusters: tuple[Label, ...]

    @classmethod
    def _from_saved(cls, labels: Any, **fields: Any) -> RelabelledResult:
        """The file has `labels` only for other programs to read."""
        return cls(**fields)

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The new label of each row or cell."""
        return self._translate(self.original.labels)

    @property
    def n_clusters(self) -> int:
        """The number of clusters after merging."""
        return len(self.clusters)

    def predict(self, X: Data, **options: Any) -> NDArray[Any]:
        """As for the original result, but with the new labels."""
        return self._translate(self.original.predict(X, **options))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `Result.save`."""
        Result.save(replace(self, original=self.original._computed()), path)

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks for attributes before there is an original.
        if name.startswith("_") or name == "original":
            raise AttributeError(name)
        value = getattr(self.original, name)
        if name == "n_zones":
            return self.n_clusters
        if name in _BY_COLUMN:
            combine = partial(self._combine_columns, value, _BY_COLUMN[name])
            return partial(columns_in_blocks, combine, width=self.n_clusters)
        if name not in self.original._by_cluster:
            return value
        if any(len(parts) > 1 for parts in self._parts):
            raise AttributeError(
                f"merged clusters have no {name} of their own; original.{name} has those of the fit"
            )
        rows = [parts[0] for parts in self._parts]
        return tuple(value[row] for row in rows) if isinstance(value, tuple) else value[rows]

    def __repr__(self) -> str:
        pairs = zip(self.clusters[:_MOST_SHOWN], self._parts, strict=False)
        shown = [f"{label!r}: {parts}" for label, parts in pairs]
        shown += ["..."] * (self.n_clusters > _MOST_SHOWN)
        return f"RelabelledResult({{{', '.join(shown)}}}) of\n{self.original!r}"

    def _labelling(self) -> tuple[Any, list[Label], list[Label]]:
        return self.original, list(self.new_labels), list(self.clusters)

    @property
    def _saved_labels(self) -> NDArray[Any] | None:
        return None if is_lazy(self.labels) else np.asarray(self.labels)

    @cached_property
    def _parts(self) -> list[list[int]]:
        """The clusters of the fit that make up each new one."""
        parts: dict[Label, list[int]] = {label: [] for label in self.clusters}
        for number, label in enumerate(self.new_labels[1:]):
            parts.get(label, []).append(number)
        return list(parts.values())

    def _translate(self, labels: Integers) -> NDArray[Any]:
        """The new labels for those of the fit."""
        table = np.array(self.new_labels)
        if is_lazy(labels):
            return (labels + 1).map_blocks(table.take, dtype=table.dtype)  # type: ignore[attr-defined, no-any-return]
        if table.dtype.kind != "U":
            return table.take(labels + 1)
        order = dict.fromkeys(map(str, (*self.clusters, *self.new_labels)))
        return NamedLabels.of(table.take(labels + 1), tuple(order))

    def _combine_columns(self, method: Callable[[Data], Floats], how: np.ufunc, X: Data) -> Floats:
        columns = method(X)
        return np.stack([how.reduce(columns[:, parts], axis=1) for parts in self._parts], axis=1)


def _as_changes(mapping: Any, present: set[Label], clusters: list[Label]) -> dict[Label, Label]:
    if not isinstance(mapping, Mapping):
        raise TypeError(f"relabel takes a dict from labels to new labels, got {mapping!r}")
    changes: dict[Label, Label] = {}
    for key, label in mapping.items():
        # Beside names, the clusters that have none hold their numbers as text.
        old = key if key in present else str(key) if isinstance(key, int | np.integer) else None
        if old not in present:
            shown = ", ".join(map(repr, clusters[:_MOST_SHOWN]))
            more = ", ..." * (len(clusters) > _MOST_SHOWN)
            raise ValueError(f"there is no cluster {key!r}; the labels are {shown}{more}")
        if isinstance(label, str):
            # NumPy's text drops NUL characters at the end.
            changes[old] = str(label).rstrip("\0")
        elif isinstance(label, int | np.integer) and not isinstance(label, bool):
            if abs(int(label)) >= 2**63:
                raise ValueError(f"the label {label} is too large")
            changes[old] = int(label)
        else:
            raise TypeError(f"a new label must be text or an integer, got {label!r}")
    return changes
