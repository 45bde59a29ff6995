"""How strange new rows are beside the clusters of a fit.

A result derives from `Predictor`, and has a field `_novelty` that `keep_members` fills at the fit.
The rule is learnt from those members when it is first needed.
"""

from .members import Members, keep_members
from .predictor import Novelty, Predictor, as_share, known
from .radii import Radii

__all__ = [
    "Members",
    "Novelty",
    "Predictor",
    "Radii",
    "as_share",
    "keep_members",
    "known",
]
