"""What results share: a saved schema each, and the files and pickles that are made from it."""

from .base import Result, load
from .labelled import Labelled, RelabelledResult
from .public import publish
from .schema import saved_as

__all__ = ["Labelled", "RelabelledResult", "Result", "load", "publish", "saved_as"]
