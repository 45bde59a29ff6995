"""Turns data of any kind into a sample of independent rows on a few axes with a smooth density.

Whatever is no evidence of clusters is removed here, once, for the vote, SFC, zoning and
`separation`: copies and weights, outliers, steps and floors, and row numbers.
"""

from .axes import Axes
from .coordinates import Coordinates, goes_by_columns
from .sample import Sample, sample_size

__all__ = ["Axes", "Coordinates", "Sample", "goes_by_columns", "sample_size"]
