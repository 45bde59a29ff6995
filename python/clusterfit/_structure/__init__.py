"""Whether clusters are real: the depth of the valley at each border, and one verdict."""

from .borders import Borders
from .landscape import Landscape

__all__ = ["Borders", "Landscape"]
