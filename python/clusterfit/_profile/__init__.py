"""Describes clusters by the columns of a table."""

from .interface import profile
from .tables import contents_of

__all__ = ["contents_of", "profile"]
