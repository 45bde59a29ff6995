"""Times clusterfit beside its peers, on the same data, in turns."""

import contextlib
import itertools
import os
import platform
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import clusterfit as cf
import numpy as np

Call = Callable[[], Any]


@dataclass
class Comparison:
    """Our call, the peers' calls, and a test that a peer's answer is matched or beaten."""

    ours: Call
    peers: dict[str, Call]
    agrees: Callable[[Any, Any], bool]


@dataclass
class Outcome:
    seconds: float
    peer: str
    peer_seconds: float
    agrees: bool
    megabytes: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def run(
    comparison: Comparison, rounds: int = 3, seconds_per_turn: float = 0.2, pause: float = 0.12
) -> Outcome:
    """Each side's best time over `rounds` turns. A call of several seconds gets one turn."""
    answer, megabytes = peak_memory(comparison.ours)
    calls = {"": comparison.ours, **comparison.peers}
    best, answers = dict.fromkeys(calls, np.inf), {}
    for _ in range(rounds):
        for name, call in calls.items():
            if name not in answers or best[name] < 2:
                # Peers' threads spin for a while after a call, and would slow the next side down.
                time.sleep(pause)
                answers[name], seconds = best_time(call, seconds_per_turn)
                best[name] = min(best[name], seconds)
    peer = min(comparison.peers, key=best.__getitem__)
    return Outcome(
        best[""], peer, best[peer], bool(comparison.agrees(answer, answers[peer])), megabytes
    )


def best_time(
    call: Call, budget: float = 0.2, clock: Callable[[], float] = time.perf_counter
) -> tuple[Any, float]:
    best, deadline = np.inf, clock() + budget
    for count in itertools.count(1):
        start = clock()
        answer = call()
        end = clock()
        best = min(best, end - start)
        # A virtual machine can take 1 ms a megabyte to hand out memory for the first time.
        if end > deadline and (count >= 3 or best > 4 * budget):
            break
        # Freed first, so that two large results are never held at once.
        answer = None
    return answer, best


def peak_memory(call: Call) -> tuple[Any, float]:
    """The answer, and the megabytes by which the call raised resident memory. Linux only."""

    def status(field: str) -> int:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    if platform.system() != "Linux":
        return call(), np.nan
    import ctypes

    with contextlib.suppress(AttributeError):
        # Memory that the allocator kept from earlier calls would hide this one's.
        ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    return call(), (status("VmHWM") - before) / 1024


def close(ours: Any, theirs: Any) -> bool:
    """Equal as far as peers are exact: several use dot products or single precision."""
    return bool(np.allclose(ours, theirs, rtol=1e-4, atol=1e-5))


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def print_header(*titles: str) -> None:
    """Starts a Markdown table."""
    print()
    print_row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def hardware() -> str:
    name = platform.processor()
    with contextlib.suppress(OSError, IndexError):
        name = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    info = cf.build_info()
    return f"{name}, {info['threads']} of {os.cpu_count()} cores, {info['simd']}"
