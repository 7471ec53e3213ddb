"""Times Ritz beside its peers."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def timed(work: Callable[[], Any], runs: int) -> tuple[float, Any]:
    """The median, after a run that warms up unless there is only one."""
    seconds, answer = [], None
    for _ in range(runs + (runs > 1)):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[-runs:]), answer


def compare(runs: int, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]]) -> None:
    """Each gives the same values, in any order."""
    seconds, values = timed(ours, runs)
    print(f"  {'ritz':18} {seconds:7.3f} s")
    for name, peer in peers.items():
        theirs, others = timed(peer, runs if seconds < 1 else 1)
        error = abs(np.sort(others) - np.sort(values)).max() / abs(values).max()
        print(f"  {name:18} {theirs:7.3f} s, {theirs / seconds:.1f} times ours; differ by {error:.0e}", flush=True)
        assert error < 1e-6
