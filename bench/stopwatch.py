"""How every contender is timed, and held to having done something."""
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cases import Case
from frames import Frame

THREADS = len(os.sched_getaffinity(0))
POOL = ThreadPoolExecutor(THREADS)
Timing = tuple[str, float]  # the contender's version, and milliseconds


class Unable(Exception):
    """The contender is not installed, or has nothing that does this case's work."""


def least(case: Case, measure: Callable[[], float], runs: int = 5) -> float:
    """The least of `runs` results or more. Slow things run less often, but twice where the first run may compile."""
    patience = float(os.environ["BENCH_SECONDS"])
    start = time.perf_counter()
    results = [measure() for _ in range(2 if case.driver and patience else 1)]
    while time.perf_counter() - start < (patience if len(results) < runs else patience / 8):
        results.append(measure())
    return min(results)


def milliseconds(case: Case, *ways: Callable[[], object]) -> float:
    """The time of the fastest way to do one thing."""
    def measure(way: Callable[[], object]) -> float:
        start = time.perf_counter()
        way()
        return (time.perf_counter() - start) * 1e3

    return min(least(case, lambda: measure(way)) for way in ways)


def in_bands(height: int, work: Callable[[int, int], object]) -> None:
    """Gives each thread the top and the bottom of a band of rows."""
    edges = [height * band // THREADS for band in range(THREADS + 1)]
    list(POOL.map(work, edges, edges[1:]))


def require_work(before: Frame | None, after: Frame) -> None:
    """A contender that did nothing must not win."""
    step = max(len(after) // 100, 1)
    colours = after[::step, ::step, :3] if after.ndim == 3 else after[::step, ::step]
    if not np.isfinite(colours).all() or colours.min() == colours.max():
        raise RuntimeError("the result is blank or not finite")
    if before is not None and before.ndim == 3 and before.shape[:2] == after.shape[:2]:
        if np.allclose(before[::step, ::step, :3], colours, rtol=0, atol=1e-5):
            raise RuntimeError("the result is the input")
