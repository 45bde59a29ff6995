"""Passes over a Dask array or frame. Each is one graph, run by the user's own scheduler."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._input.arrays import check_fits
from .._input.blocks import block_height, sharing_threads
from .._input.containers import is_lazy
from .._input.lazy import as_column, loaded, partitions_of, with_known_shape
from .._types import Data, Integers
from .rows import MERGED_AT_ONCE, Block, Merge, Rows, Summary, call_on


class DaskRows(Rows):
    """A block is a chunk of whole rows, or a partition."""

    def __init__(self, X: Data) -> None:
        if is_lazy(X):
            array = with_known_shape(X).rechunk({1: -1})
            self._collection, sizes, width = array, array.chunks[0], array.shape[1]
            check_fits((max(sizes), width), array.dtype, ". Rechunk X into fewer rows a chunk")
            self._keys = [keys[0] for keys in array.__dask_keys__()]
        else:
            parts, sizes, width = partitions_of(X)
            # Each of them has the graph of the whole frame.
            self._collection, self._keys = parts[0], [part.key for part in parts]
        super().__init__(X, sizes, width)

    def _column(self, values: Data, name: str) -> Data:
        from dask.array.core import from_array

        column = as_column(values, name)
        return column if is_lazy(column) else from_array(column, self._chunks(column), name=False)  # type: ignore[no-untyped-call]

    def _chunks(self, column: Data) -> Any:
        """Those that line a column up with the blocks. Dask cannot rechunk into empty chunks."""
        if column.shape[:1] != (self.n_rows,):
            return -1
        return (tuple(size for size in self.sizes if size), *column.shape[1:])

    def reduce(
        self,
        summarise: Callable[[Block], Summary],
        merge: Merge[Summary],
        among: Integers | None = None,
        reads_table: bool = True,
    ) -> Summary:
        name, numbers = _new_name("summary"), self._numbers(among)
        job = _Job(summarise, merge, block_height(self.width), len(numbers))
        tasks, inputs = self._tasks(name, job, numbers, reads_table)
        level: list[Any] = [(name, number) for number in numbers]
        leaves, depth = level, 0
        while len(level) > 1:
            groups = [
                level[at : at + MERGED_AT_ONCE] for at in range(0, len(level), MERGED_AT_ONCE)
            ]
            depth += 1
            level = [(f"merge-{name}", depth, number) for number in range(len(groups))]
            tasks |= {key: (merge, group) for key, group in zip(level, groups, strict=True)}
        summary: Summary = self._run(name, tasks, inputs, leaves, level[0])
        return summary

    def map(self, function: Callable[[Block], NDArray[Any]], dtype: DTypeLike) -> Data:
        from dask.array.core import Array

        name, numbers = _new_name("rows"), self._numbers(None)
        job = _Job(function, np.concatenate, block_height(self.width), len(numbers))
        tasks, inputs = self._tasks(name, job, numbers, True)
        nothing: NDArray[Any] = np.empty(0, dtype)
        tasks |= {(name, number): nothing for number, size in enumerate(self.sizes) if not size}
        return Array(_graph(name, tasks, inputs), name, (self.sizes,), meta=nothing)  # type: ignore[no-untyped-call]

    def like(self, values: NDArray[Any]) -> Data:
        from dask.array.core import from_array

        return from_array(values, (self.sizes,), name=False)  # type: ignore[no-untyped-call]

    def load(self) -> Data:
        return loaded(self.X, (self.n_rows, self.width))

    def _tasks(
        self, name: str, job: _Job[Any], numbers: list[int], reads_table: bool
    ) -> tuple[dict[Any, Any], list[Any]]:
        """A task for each block, and the collections that those depend on."""
        inputs = [self._collection] if reads_table else []
        keys: list[Any] = [self._keys if reads_table else None]
        for column in (self.labels, self.weights):
            if column is None:
                keys.append(None)
                continue
            is_lined_up = column.chunks[0] == self.sizes
            inputs.append(column if is_lined_up else column.rechunk(self._chunks(column)))
            own = inputs[-1].__dask_keys__()
            keys.append(own if is_lined_up else dict(zip(self._numbers(None), own, strict=True)))
        # Under a key of its own, the model goes to each worker once and not with each task.
        tasks: dict[Any, Any] = {f"model-{name}": job}
        for number in numbers:
            run = partial(_run_job, self.starts[number], self.sizes[number])
            tasks[name, number] = (run, f"model-{name}", *[own and own[number] for own in keys])
        return tasks, inputs

    def _run(
        self, name: str, tasks: dict[Any, Any], inputs: list[Any], leaves: list[Any], root: Any
    ) -> Any:
        from dask.base import get_scheduler
        from dask.delayed import Delayed
        from dask.threaded import get as threaded_get

        self.bar.start(len(leaves))
        get = get_scheduler() or threaded_get  # type: ignore[no-untyped-call]
        client = getattr(get, "__self__", None)
        if self.bar.is_drawn and hasattr(client, "cancel"):
            return self._watch(client, name, tasks, inputs, leaves, root)
        total: Any = Delayed(root, _graph(name, tasks, inputs), layer=name)  # type: ignore[no-untyped-call]
        if not self.bar.is_drawn:
            return total.compute(scheduler=get)

        def after_task(key: Any, *_: Any) -> None:
            if isinstance(key, tuple) and key[0] == name:
                self.bar.advance()

        return total.compute(scheduler=get, callbacks=[(None, None, None, after_task, None)])

    def _watch(
        self,
        client: Any,
        name: str,
        tasks: dict[Any, Any],
        inputs: list[Any],
        leaves: list[Any],
        root: Any,
    ) -> Any:
        """`_run` on a cluster, with the bar following it."""
        from distributed import as_completed

        # Waiting for the summaries themselves would keep all of them in the workers' memory.
        marks = {(f"done-{name}", key[1]): (_nothing, key) for key in leaves}
        graph = _graph(name, tasks | marks, inputs)
        futures = client.get(graph, [root, *marks], sync=False)
        try:
            for future in as_completed(futures[1:]):  # type: ignore[no-untyped-call]
                if future.status == "error":
                    future.result()
                self.bar.advance()
            return futures[0].result()
        finally:
            client.cancel(futures)


@dataclass(frozen=True)
class _Job(Generic[Summary]):
    """What a pass does with each block."""

    function: Callable[[Block], Summary]
    merge: Merge[Summary]
    #: A larger block is taken in pieces, which bounds the copies that are made of it.
    height: int
    n_blocks: int


def _run_job(first: int, n_rows: int, job: _Job[Summary], *arrays: Data) -> Summary:
    def pieces() -> Iterator[Summary]:
        for start in range(0, n_rows, job.height):
            rows = slice(start, min(start + job.height, n_rows))
            yield call_on(job.function, first, rows, *arrays)

    with sharing_threads(job.n_blocks):
        found = list(pieces())
        return found[0] if len(found) == 1 else job.merge(found)


def _nothing(_: Any) -> None:
    return None


def _new_name(kind: str) -> str:
    return f"clusterfit_{kind}-{uuid.uuid4().hex}"


def _graph(name: str, tasks: dict[Any, Any], inputs: list[Any]) -> Any:
    from dask.highlevelgraph import HighLevelGraph

    return HighLevelGraph.from_collections(name, tasks, dependencies=inputs)
