"""Values that repeat, such as text labels, as a number for each."""

import itertools
import sys
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import as_array, is_missing
from .containers import Container, container_of, library_of

#: So many rows nearly always hold every category, which spares a pass to find the unused ones.
_PROBED_ROWS = 4096


class Levels(NamedTuple):
    #: For each row, the position of its value in `distinct`, or -1 for a gap.
    codes: NDArray[np.integer[Any]]
    #: The values that occur, in no particular order.
    distinct: list[Any]


def levels_of_array(array: NDArray[Any]) -> Levels:
    numbering = defaultdict[Any, int](itertools.count().__next__)
    codes = np.fromiter(map(numbering.__getitem__, array.tolist()), np.intp, len(array))
    distinct = list(numbering)
    return _only(Levels(codes, distinct), [not is_missing(value) for value in distinct])


def levels_of_series(series: Any) -> Levels | None:
    """Of text or categories, by the series' own library, which makes no Python object for each
    row. None for any other data."""
    if container_of(series) is not Container.SERIES:
        return None
    levels = _READERS[library_of(series)](series)
    if levels is None:
        return None
    used = _used(levels.codes[:: len(levels.codes) // _PROBED_ROWS + 1], len(levels.distinct))
    return levels if all(used) else _only(levels, _used(levels.codes, len(used)))


def _used(codes: NDArray[Any], count: int) -> list[bool]:
    # The last place is for gaps.
    used = np.zeros(count + 1, bool)
    used[codes] = True
    return list(used[:-1].tolist())


def _only(levels: Levels, kept: list[bool]) -> Levels:
    """With the values that are not `kept` as gaps."""
    if all(kept):
        return levels
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
    return Levels(renumbered[levels.codes], list(itertools.compress(levels.distinct, kept)))


def _of_pandas(series: Any) -> Levels | None:
    name = series.dtype.name
    if name == "category":
        values = getattr(series, "array", series)
        return _of_text(values.codes, as_array(values.categories, "categories").tolist())
    if name in ("object", "str", "string", "string[pyarrow]", "large_string[pyarrow]"):
        # An object may be a list, which the caller then names.
        with suppress(TypeError):
            codes, distinct = sys.modules["pandas"].factorize(series)
            return _of_text(codes, distinct.tolist())
    return None


def _of_polars(series: Any) -> Levels | None:
    polars = sys.modules["polars"]
    if series.dtype == polars.Enum:
        distinct = series.dtype.categories
    elif series.dtype in (polars.String, polars.Categorical):
        distinct = series.unique().drop_nulls().cast(polars.String)
        series = series.cast(polars.Enum(distinct))
    else:
        return None
    codes = series.to_physical()
    codes = codes.cast(polars.Int64).fill_null(-1) if codes.null_count() else codes
    return Levels(codes.to_numpy(), distinct.to_list())


def _of_pyarrow(series: Any) -> Levels | None:
    if not str(series.type).startswith(("string", "large_string", "dictionary")) or not len(series):
        return None
    coded = series.dictionary_encode()
    coded = coded.combine_chunks() if hasattr(coded, "combine_chunks") else coded
    codes = coded.indices.cast("int64").fill_null(-1) if coded.null_count else coded.indices
    return _of_text(codes.to_numpy(), coded.dictionary.to_pylist())


def _of_text(codes: NDArray[Any], categories: list[Any]) -> Levels | None:
    """Other categories, such as numbers and times, are left to NumPy, which keeps their type."""
    is_text = set(map(type, categories)) == {str} and len(set(categories)) == len(categories)
    return Levels(codes, categories) if is_text else None


_READERS = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _of_pyarrow}
