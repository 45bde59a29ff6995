"""Pictures of results. Needs the extra `plot`. Each function draws on `ax` and returns it."""

from .._results import publish as _publish
from ._cumulative import cumulative
from ._profile import profile
from ._scatter import scatter
from ._sfc import sfc_path
from ._silhouette import silhouette
from ._vote import vote, vote_indices, vote_points, vote_scatter
from ._zones import zone_paths, zones

__all__ = [
    "cumulative",
    "profile",
    "scatter",
    "sfc_path",
    "silhouette",
    "vote",
    "vote_indices",
    "vote_points",
    "vote_scatter",
    "zone_paths",
    "zones",
]

_publish(__name__, *map(globals().get, __all__))
