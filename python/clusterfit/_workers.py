"""Runs tasks, here or on an executor, under one progress bar."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from . import _core as core
from ._progress import is_drawn, progress_bar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: Each task in flight may hold a copy of its data, so they are limited by number and by bytes.
_TASKS_IN_FLIGHT = 8, 256
_BYTES_IN_FLIGHT = 2**29
_SECONDS_BETWEEN_DRAWINGS = 0.5
#: Fewer tasks than this would leave most of a large machine idle, so each gets all threads in turn.
_ENOUGH_TASKS = 8
#: A pass over fewer rows takes less time than starting a thread does.
_ROWS_A_THREAD = 2**16


def side_by_side(function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    """The outcomes, in order, of calls that are each too short for the core to share out."""
    n_threads = core.get_num_threads()
    is_worth_it = n_threads > 1 and len(tasks) >= min(n_threads, _ENOUGH_TASKS)
    if is_worth_it and core.has_room_for_threads(n_threads):
        from concurrent.futures import ThreadPoolExecutor

        # A process at its limits, or one that is shutting down, can start no thread.
        with (
            suppress(RuntimeError),
            ThreadPoolExecutor(
                n_threads, initializer=core.limit_own_threads, initargs=(1,)
            ) as pool,
        ):
            return list(pool.map(function, tasks))
    return [function(task) for task in tasks]


@contextmanager
def meanwhile(function: Callable[[], Outcome], n_rows: int) -> Iterator[Callable[[], Outcome]]:
    """Runs a pass over `n_rows` that has use for one thread only, while the caller goes on.

    It yields a function that waits for the outcome. With one thread or few rows, that calls it.
    """
    if core.get_num_threads() == 1 or n_rows < _ROWS_A_THREAD or not core.has_room_for_threads(1):
        yield function
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, initializer=core.limit_own_threads, initargs=(1,)) as pool:
        with suppress(RuntimeError):
            function = pool.submit(function).result
        yield function


@dataclass(frozen=True)
class Workers:
    executor: Executor | None
    progress: bool | None

    def __post_init__(self) -> None:
        if self.executor is not None and not callable(getattr(self.executor, "submit", None)):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, got {self.executor!r}"
            )

    def map(
        self, function: Callable[[Task], Outcome], tasks: Iterable[Task], n_bytes: int
    ) -> Iterator[Outcome]:
        """The outcomes in the order of the tasks, each of which takes about `n_bytes`."""
        if self.executor is None:
            yield from map(function, tasks)
            return
        fewest, most = _TASKS_IN_FLIGHT
        limit = min(max(_BYTES_IN_FLIGHT // max(n_bytes, 1), fewest), most)
        pending: deque[Future[Outcome]] = deque()
        try:
            for task in tasks:
                pending.append(self.executor.submit(function, task))
                if len(pending) >= limit:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    @contextmanager
    def bar(self, total: int | None = None) -> Iterator[Callable[[int], object]]:
        """A bar that is drawn, and whose clock runs, even during one long call into the core."""
        with progress_bar(self.progress, "voting", "candidates", total) as advance:
            if not is_drawn(self.progress):
                yield advance
                return
            done = threading.Event()

            def redraw() -> None:
                while not done.wait(_SECONDS_BETWEEN_DRAWINGS):
                    advance(0)

            thread = threading.Thread(target=redraw, daemon=True)
            thread.start()
            try:
                yield advance
            finally:
                done.set()
                thread.join()
