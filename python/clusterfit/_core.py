"""The Rust core. No other module imports the extension; `_clusterfit.pyi` has its signatures."""

from typing import TYPE_CHECKING

from ._clusterfit import *  # noqa: F403

if TYPE_CHECKING:
    from ._clusterfit import ClusterSums as ClusterSums
    from ._clusterfit import Silhouettes as Silhouettes
