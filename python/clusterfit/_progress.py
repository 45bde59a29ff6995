"""Progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import _core as core
from ._input.options import as_flag

#: A bar that nobody asked for waits this many seconds, so that quick calls draw nothing.
_DELAY = 1


@contextmanager
def progress_bar(
    progress: bool | None, title: str, unit: str, total: int | None = None
) -> Iterator[Callable[[int], object]]:
    """Yields a function that advances the bar by so many units. With `progress=None` there is a bar
    only where someone watches."""
    if not is_drawn(progress):
        yield lambda _: None
        return
    from tqdm import tqdm

    delay = 0 if progress else _DELAY
    with tqdm(
        total=total, desc=title, unit=f" {unit}", delay=delay, leave=False, miniters=0
    ) as bar:
        yield bar.update


@contextmanager
def core_progress(progress: bool | None) -> Iterator[None]:
    """A bar for each stage of this thread's calls into the core, which names the stages itself."""
    if not is_drawn(None if progress is None else as_flag(progress, "progress")):
        yield
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    delay = 0 if progress else _DELAY
    bar: Any = tqdm(total=1, delay=delay, leave=False, miniters=0, smoothing=0, bar_format=layout)

    def show(title: str, done: int, total: int) -> None:
        bar.set_description_str(title, refresh=False)
        bar.update(done / max(total, 1) - bar.n)

    core.watch(show)
    try:
        yield
    finally:
        core.watch(None)
        bar.close()


def is_drawn(progress: bool | None) -> bool:
    return sys.stderr is not None and (_is_watched() if progress is None else progress)


def _is_watched() -> bool:
    """Whether output goes to a terminal or a notebook, rather than to a log."""
    return "ipykernel" in sys.modules or bool(getattr(sys.stderr, "isatty", bool)())


class PassBar:
    """One bar for all passes of a call over its blocks. It shows how far the present pass is."""

    def __init__(self, progress: bool | None, title: str) -> None:
        self.is_drawn = is_drawn(progress)
        self._title, self._n_passes = title, 0
        self._bar: Any = None
        if self.is_drawn:
            from tqdm import tqdm

            delay = 0 if progress else _DELAY
            self._bar = tqdm(desc=title, unit=" blocks", delay=delay, leave=False, miniters=0)

    def start(self, n_blocks: int) -> None:
        self._n_passes += 1
        if self._bar is not None:
            self._bar.set_description_str(f"{self._title}, pass {self._n_passes}", refresh=False)
            # `reset` would start the delay again, so a run of short passes would never be shown.
            self._bar.total, self._bar.n, self._bar.last_print_n = n_blocks, 0, 0

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
