"""The base of results that judge new rows."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Self, TypeAlias

import numpy as np

from .._data.kind import Values
from .._input.blocks import in_blocks
from .._input.options import as_number
from .._results import Labelled
from .._types import Booleans, Data, Floats
from .members import Members
from .radii import Radii

#: What a result holds to judge rows by.
Novelty: TypeAlias = Members | Radii


class Predictor(Labelled):
    """A result that labels new rows, and says which of them are unlike the fitted ones."""

    _novelty: Novelty | None
    _per_row = ("labels",)

    @partial(in_blocks, dtype=np.float64)
    def novelty(self, X: Data) -> Floats:
        """A score for each row that rises with its strangeness. An ordinary row has about 1.

        It is the distance to the nearest cluster, in units of that cluster's own spread in each
        direction. Where the data has no directions, as under "gower" or for word counts, it is the
        distance to the nearest fitted rows, in units of what is usual in their cluster.

        Parameters
        ----------
        X
            As for `predict`.
        """
        return known(self._novelty).scores(self._as_clustered(X))

    def is_novel(self, X: Data, share: float = 0.01) -> Booleans:
        """Which rows are unlike every cluster, as those of another unit or sensor are.

        `predict` labels such rows all the same. They are the rows whose `novelty` is above a
        limit, which is found by scoring fitted rows as if they were new.

        Parameters
        ----------
        X
            As for `predict`.
        share
            About this share of ordinary new rows is flagged too. A higher one catches more.

        Examples
        --------
        >>> fit = cf.kmedoids([[100], [110], [120], [300], [310], [330]], 2)
        >>> fit.is_novel([[125], [125_000]]).tolist()
        [False, True]
        """
        limit = known(self._novelty).limit(as_share(share))
        return self.novelty(X) > limit

    def _with_labels(self, labels: Data) -> Self:
        """The same model, with the labels of rows that came in blocks."""
        return replace(self, labels=labels)  # type: ignore[type-var]

    def _as_clustered(self, X: Data) -> Values:
        """New rows in the form of the kept members. A result that scales its rows overrides it."""
        return known(self._novelty).reference.read(X)


def as_share(share: float) -> float:
    if not 0 < (number := as_number(share, "share")) < 1:
        raise ValueError(f"share must be between 0 and 1, got {share}")
    return number


def known(novelty: Novelty | None) -> Novelty:
    if novelty is None:
        raise ValueError("this result holds nothing about the spread of its clusters; fit it again")
    return novelty
