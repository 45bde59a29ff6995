"""Cluster labels of any kind, as the integers that the core takes."""

import numbers
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Booleans, Integers
from .arrays import as_array
from .containers import is_masked
from .levels import Levels, levels_of_array, levels_of_series
from .named_labels import NamedLabels

#: One label, several, or None.
IgnoreLabel = Hashable | Iterable[Hashable]


class Labels(NamedTuple):
    codes: NDArray[np.int64]
    #: The one code of all ignored rows.
    ignored: int | None
    #: The codes before those of the ignored labels were made one.
    own_codes: NDArray[np.int64]
    #: The label behind each code, unless the labels are the codes.
    names: NDArray[Any] | None

    @property
    def left_out(self) -> Booleans | None:
        """Which rows are ignored, if any label is."""
        return None if self.ignored is None else self.codes == self.ignored

    def decode(self, codes: NDArray[np.int64]) -> NDArray[Any]:
        return codes if self.names is None else self.names[codes]

    def groups(self) -> tuple[NDArray[Any], list[Integers]]:
        """The sorted labels that are not ignored, and the rows of each."""
        # NumPy sorts 16-bit integers by counting, which is ten times as fast.
        short = self.codes.astype(np.int16)
        order = np.argsort(
            short if np.array_equal(short, self.codes) else self.codes, kind="stable"
        )
        order = order if self.ignored is None else order[self.codes[order] != self.ignored]
        codes = self.codes[order]
        starts = np.flatnonzero(np.append(len(codes) > 0, codes[1:] != codes[:-1]))
        return self.decode(codes[starts]), np.split(order, starts)[1:]


def as_labels(labels: Any, ignore_label: IgnoreLabel = None) -> Labels:
    if isinstance(labels, NamedLabels):
        return _in_order(as_labels(np.asarray(labels), ignore_label), labels.order)
    if type(labels) is np.ndarray:
        array = labels
    elif (levels := levels_of_series(labels)) and levels.codes.min(initial=0) == 0:
        return _encode(levels, np.dtype(object), ignore_label)
    else:
        array = _label_array(labels)
    if array.ndim != 1:
        if array.shape[1:] != (1,):
            raise ValueError(f"labels must be 1-D, got the shape {array.shape}")
        array = array[:, 0]
    kind = array.dtype.kind
    if kind == "i" or (kind == "u" and array.itemsize < 8):
        codes = np.ascontiguousarray(array, np.int64)
        codes = codes if codes.flags.aligned else codes.copy()
        if not (ignored := _listed(ignore_label)):
            return Labels(codes, None, codes, None)
        if all(
            isinstance(label, int | np.integer) and abs(int(label)) < 2**63 for label in ignored
        ):
            first, *others = [int(label) for label in ignored]
            merged = np.where(np.isin(codes, others), first, codes) if others else codes
            return Labels(merged, first, codes, None)
    levels = levels_of_array(array)
    if levels.codes.min(initial=0) < 0:
        row = levels.codes.argmin()
        raise ValueError(f"the label of row {row} is missing ({array.item(row)!r})")
    return _encode(levels, array.dtype, ignore_label)


def _in_order(labels: Labels, order: tuple[str, ...]) -> Labels:
    """Coded by their place in `order`, unless the caller has put in other names."""
    places = {name: place for place, name in enumerate(order)}
    if labels.names is None or not places.keys() >= set(labels.names.tolist()):
        return labels
    # The last is for the code -1 of ignored rows.
    codes = np.array([*(places[name] for name in labels.names.tolist()), -1], np.int64)
    return Labels(codes[labels.codes], labels.ignored, codes[labels.own_codes], np.array(order))


def _listed(ignore_label: Any) -> list[Any]:
    if ignore_label is None:
        return []
    if isinstance(ignore_label, np.ndarray):
        return list(ignore_label.ravel().tolist())
    if isinstance(ignore_label, Iterable) and not isinstance(ignore_label, str | bytes):
        if iter(ignore_label) is ignore_label:
            raise TypeError("ignore_label takes a label or a list of labels, not an iterator")
        return list(ignore_label)
    return [ignore_label]


def _label_array(labels: Any) -> NDArray[Any]:
    if isinstance(labels, list) and set(map(type, labels)) == {str}:
        return np.array(labels, dtype=object)
    array = as_array(labels, "labels")
    if is_masked(array):
        raise ValueError(f"the label of row {np.argmax(np.ma.getmask(array))} is masked")
    # NumPy turns a list's 1 into "1" beside text, and rounds its large integers beside floats.
    if isinstance(labels, list | tuple) and array.dtype.kind in "USf":
        return np.array(labels, dtype=object)
    return array


def _encode(levels: Levels, dtype: np.dtype[Any], ignore_label: IgnoreLabel) -> Labels:
    try:
        distinct = sorted(levels.distinct)
    except TypeError:
        kinds = " and ".join(sorted({type(value).__name__ for value in levels.distinct}))
        raise ValueError(f"labels must be of one kind, but mix {kinds}") from None
    numbering = {label: code for code, label in enumerate(distinct)}
    # A tuple is several labels, unless it is one.
    is_one = isinstance(ignore_label, tuple) and any(
        isinstance(label, tuple) for label in distinct[:1]
    )
    ignored = [ignore_label] if is_one else _listed(ignore_label)
    for label in ignored:
        if not isinstance(label, Hashable):
            raise TypeError(f"ignore_label takes a label or a list of labels, got {ignore_label!r}")
        kinds_differ = len({isinstance(each, numbers.Real) for each in (label, *distinct[:1])}) > 1
        if label not in numbering and kinds_differ:
            raise ValueError(f"ignore_label is {label!r}, but labels are like {distinct[0]!r}")
    if distinct == levels.distinct:
        codes = levels.codes.astype(np.int64, copy=False)
    else:
        codes = np.array([numbering[label] for label in levels.distinct]).take(levels.codes)
    names = np.empty(len(distinct), dtype)
    names[:] = distinct
    if not ignored:
        return Labels(codes, None, codes, names)
    left_out = np.isin(codes, [numbering[label] for label in ignored if label in numbering])
    return Labels(np.where(left_out, -1, codes), -1, codes, names)
