"""The clusterers that offer candidates to the vote, one file each.

To add one, write a `Clusterer` and list it here. `algorithm=` then takes its name.
"""

from .centers import KMeansClusterer, KMedoidsClusterer
from .clusterer import Clusterer, CountClusterer, Fit, Labeling, Model, NearestMember
from .density import DensityClusterer
from .estimator import EstimatorClusterer
from .graph import GraphClusterer
from .mixture import Mixture, MixtureClusterer

#: The families whose candidates compete under `algorithm="auto"`.
FAMILIES: list[Clusterer] = [MixtureClusterer(), GraphClusterer(), DensityClusterer()]
#: The first of these that takes the metric makes the counts that no family has found.
BY_COUNT: list[CountClusterer] = [KMeansClusterer(), KMedoidsClusterer()]

__all__ = [
    "BY_COUNT",
    "FAMILIES",
    "Clusterer",
    "CountClusterer",
    "EstimatorClusterer",
    "Fit",
    "Labeling",
    "Mixture",
    "Model",
    "NearestMember",
]
