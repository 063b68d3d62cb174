"""Timing treeviz beside its peers.

A topic is a module in ``cases/`` whose ``cases()`` yields ``Case`` objects. Work done before a
``yield`` is set-up and is not timed.
"""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

MOST_GROWTH = 12  # in time, for ten times the input
SECONDS_A_SIDE = 1.5
MOST_REPEATS = 40


@dataclass
class Case:
    job: str
    ours: Callable[[], object]
    peer_name: str = ""
    peer: Callable[[], object] | None = None
    target: float | None = None  # how many times faster than the peer treeviz should be
    tenth: Callable[[], object] | None = None  # the same job on a tenth of the input
    note: Callable[[], str] | None = None  # anything else worth reporting, such as a size


class Process:
    """A whole command to time: ``Process("-m", "treeviz", "info", path)``."""

    # A child's own peak counts its parent's size at the fork, so a small parent starts it.
    _PEAK = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def __init__(self, *arguments):
        self.command = [sys.executable, *map(str, arguments)]

    def __call__(self):
        subprocess.run(self.command, check=True, capture_output=True)

    def peak_bytes(self):
        peak = int(subprocess.check_output([sys.executable, "-c", self._PEAK, *self.command]))
        return peak if sys.platform == "darwin" else 1024 * peak


def best_times(*jobs):
    """Each job's least wall time. They take turns, so that noise falls on all alike."""
    times = [[] for _ in jobs]
    for _ in range(MOST_REPEATS):
        for job, own in zip(jobs, times, strict=True):
            if sum(own[1:]) < SECONDS_A_SIDE and sum(own) < 4 * SECONDS_A_SIDE:
                start = time.perf_counter()
                job()
                own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def peak_bytes(job):
    """A command's peak resident size, or the most that a call has allocated at once."""
    if isinstance(job, Process):
        return job.peak_bytes()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(case, memory=True):
    """One row of the results table."""
    ours, *other = best_times(case.ours, *filter(None, [case.peer or case.tenth]))
    beside = ratio = target = ""
    if case.tenth:
        beside, ratio = f"a tenth: {_seconds(other[0])}", f"{ours / other[0]:.1f}× the time"
        target = f"{MOST_GROWTH}×" + " missed" * (ours > MOST_GROWTH * other[0])
    elif case.peer:
        faster = other[0] / ours
        beside, ratio = f"{case.peer_name}: {_seconds(other[0])}", f"{faster:.{1 + (faster < 1)}f}×"
        target = f"{case.target:.2g}×" + " missed" * (faster < case.target) if case.target else ""
    job = case.job + (f" ({case.note()})" if case.note else "")
    peak = f"{peak_bytes(case.ours) / 1e6:,.1f}" if memory else ""
    return [job, _seconds(ours), peak, beside, ratio, target]


def _seconds(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
