"""A call whose table comes in blocks, and whether that table is large enough to stay in them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._data import Metric, as_metric, kind_of_arrays
from .._input.blocks import block_height
from .._input.containers import is_lazy, is_lazy_frame
from .._input.options import as_flag
from .._progress import PassBar
from .._types import Data
from .dask_rows import DaskRows
from .rows import Rows, SlicedRows

#: A Dask table of up to an eighth of a block, a million values, is simply loaded. Passes over it
#: would take longer to schedule than to compute.
_SMALL_SHARE = 8


@dataclass(frozen=True)
class Call:
    """A call of a public function, which can be made again on rows in memory."""

    function: Callable[..., Any]
    #: All arguments but the table, by name and with their defaults.
    named: dict[str, Any]
    #: Those that went to `**options`.
    options: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.named[name]

    def on(self, X: Data, **changes: Any) -> Any:
        return self.function(X, **self.named | self.options | changes)

    @property
    def metric(self) -> Metric:
        given = {"p": self.named.get("p")} | self.options
        return as_metric(self.named.get("metric", "euclidean"), **given)

    def in_memory(self, rows: Rows) -> Any:
        """On all rows at once. The labels of a fit are still in the container of a large one's."""
        result = self.on(rows.load())
        if hasattr(result, "_with_labels"):
            return result._with_labels(rows.like(result.labels))
        return result


def bind(function: Callable[..., Any], X: Data, arguments: Any, keywords: Any) -> Call:
    bound = inspect.signature(function).bind(X, *arguments, **keywords)
    bound.apply_defaults()
    named = dict(list(bound.arguments.items())[1:])
    options = named.pop("options", {})
    return Call(function, named, options)


def open_rows(X: Data) -> Rows:
    """Of a table that comes in blocks, and is unwrapped."""
    if is_lazy(X) or is_lazy_frame(X):
        return DaskRows(X)
    return SlicedRows(X, len(X.dtype.names) if len(X.shape) == 1 else X.shape[1])


def route(in_blocks: Callable[[Rows, Call], Any], X: Data, call: Call) -> Any:
    if not kind_of_arrays(call.metric).has_columns:
        # A matrix of distances has no rows that could stand alone.
        return call.on(X)
    rows = open_rows(X)
    if isinstance(rows, SlicedRows):
        if rows.n_rows <= block_height(rows.width):
            return call.on(X)
    elif rows.n_rows <= block_height(rows.width) // _SMALL_SHARE or not rows.width:
        return call.in_memory(rows)
    progress = call.named.get("progress")
    title = call.function.__name__.removeprefix("fit_")
    rows.bar = PassBar(None if progress is None else as_flag(progress, "progress"), title)
    try:
        return in_blocks(rows, call)
    finally:
        rows.bar.close()
