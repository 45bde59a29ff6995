"""What a clusterer offers the vote."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from ..._data import Dataset, Metric, Reference
from ..._data.kind import Values
from ..._results import saved_as
from ..._structure import Landscape
from ..._types import Floats, Integers


class Model(Protocol):
    """What a fit keeps to label rows by."""

    def label(self, values: Values, /) -> Integers: ...


@saved_as("nearest_member_model", "members clusters")
@dataclass(frozen=True, eq=False)
class NearestMember:
    """Follows clusters of any shape: a row gets the cluster of the nearest of some fitted rows."""

    members: Reference
    clusters: Integers

    def label(self, values: Values) -> Integers:
        return self.clusters[self.members.label(values)]


class Labeling(NamedTuple):
    """One way to cluster the rows of a landscape."""

    #: They count from 0, and -1 leaves a row to the cluster that it reaches most easily.
    labels: Integers
    #: If a Gaussian mixture gave the labels: its log-densities as the core has them, and its BIC.
    coefficients: Floats | None = None
    bic: float | None = None
    #: True if it only fills the table's row for its count, and is never cut or joined.
    is_spare: bool = False


class Clusterer(ABC):
    """Proposes clusters without being told their number.

    The vote cuts each cluster that spans a gap, and joins those with no valley between them.
    """

    #: What `algorithm=` and the table call it.
    name: ClassVar[str]
    #: What its clusters are like, for the result's `repr`.
    description: ClassVar[str]

    @abstractmethod
    def path(self, landscape: Landscape) -> list[Labeling]:
        """Labelings of the rows of `landscape.axes.values`, for instance from coarse to fine.

        The landscape also has their `neighbors`, their density `tree`, and the rows as `data`.
        """

    def refine(self, landscape: Landscape, labels: Integers) -> list[Labeling]:
        """Further labelings that start from the most distinct clusters found so far. Only
        rows of few dimensions get them."""
        return []


class Fit(NamedTuple):
    #: What `model` gives the fitted rows.
    labels: Integers
    loss: float
    model: Model


class CountClusterer(ABC):
    """Makes as many clusters as it is told. The vote tests them, but leaves them as they are."""

    name: ClassVar[str]
    #: What `core.score_candidates` calls it, if that can run many fits in one call.
    core_name: ClassVar[str | None] = None

    def takes(self, metric: Metric) -> bool:
        return True

    @abstractmethod
    def fit(
        self,
        data: Dataset,
        n_clusters: int,
        *,
        n_init: int | None,
        seed: int,
        weights: Floats | None,
    ) -> Fit:
        """Rows of weight 0 shape no cluster. Raises `TooFewDistinctError` if it finds too few."""

    def refit(self, data: Dataset, model: Model, *, weights: Floats | None) -> Model:
        """Adapts a model that was fitted on a sample to all of `data`, if that is cheap."""
        return model
