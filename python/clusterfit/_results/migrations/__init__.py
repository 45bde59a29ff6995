"""Brings what earlier releases stored up to today's format, one version at a time.

1. Release 0.1.0 pickled its classes as they were. `version_1.py` turns them into version 2.
2. Release 0.2.0 stored trees, under the names of its classes and attributes.
3. Since 0.3.0, the trees have the names that `saved_as` declares.

A migration maps plain records to plain records, and knows nothing of today's classes.
"""

from typing import Any

from ..tree import map_records
from . import version_2

VERSION = 3

#: For each earlier version, the module that converts its records and estimators to the next.
_MIGRATIONS = {2: version_2}


class NewerFormatError(ValueError):
    """What a later release stored."""


def check_version(version: int, what: str) -> None:
    if version > VERSION:
        raise NewerFormatError(
            f"{what} is in format version {version}, and this clusterfit reads up to version "
            f"{VERSION}; a newer clusterfit wrote it, so upgrade"
        )


def upgrade(tree: Any, version: int, what: str) -> Any:
    """A tree of this format version as today's. `what` names its source in errors."""
    check_version(version, what)
    for step in range(version, VERSION):
        tree = map_records(tree, _MIGRATIONS[step].upgrade_record)
    return tree


def upgrade_estimator(state: dict[str, Any], version: int) -> dict[str, Any]:
    """The same for the pickled attributes of an estimator."""
    check_version(version, "this pickle")
    for step in range(version, VERSION):
        state = _MIGRATIONS[step].upgrade_estimator(state)
    return state
