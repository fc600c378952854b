"""Timing side by side, and printing ratios."""

import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

BIN = Path(sys.executable).parent

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL).returncode
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(status, time.perf_counter() - began, peak, file=sys.stderr)
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    answer: Any

    def __str__(self):
        return f"{self.seconds * 1000:,.{2 if self.seconds < 0.01 else 0}f} ms, {self.megabytes:,.0f} MB"


def _once(work):
    if callable(work):
        began = time.perf_counter()
        answer = work()
        return Measured(time.perf_counter() - began, 0, answer)
    done = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *map(str, work)], capture_output=True, text=True)
    status, seconds, peak = done.stderr.split()
    assert status in ("0", "1") and done.stdout, work  # noqa: PT018
    return Measured(float(seconds), int(peak) / 1e6, done.stdout)


def _allocated(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(*works, rounds=5):
    """The median time of each function or command, in alternating rounds.

    Memory is a command's peak resident size, or what a function allocates through Python and NumPy.
    """
    memory = [_allocated(work) if callable(work) else _once(work).megabytes for work in works]
    runs = zip(*([_once(work) for work in works] for _ in range(rounds)), strict=True)
    return [
        Measured(median(run.seconds for run in own), peak, own[0].answer)
        for own, peak in zip(runs, memory, strict=True)
    ]


def costspec_command(*arguments):
    return [BIN / "costspec", *arguments]


def python_command(program):
    return [sys.executable, "-c", program]


def show(work, ours, *, peer=None, floor=None, times_peer=None, of_floor=None, megabytes=None):
    """`peer` and `floor` are (name, measurement). The other arguments are targets."""

    def target(wanted, met):
        return "" if wanted is None else f" (target {wanted}: {'met' if met() else 'MISSED'})"

    print(f"{work}\n  ours: {ours}{target(megabytes and f'{megabytes} MB', lambda: ours.megabytes < megabytes)}")
    if peer:
        speed = peer[1].seconds / ours.seconds
        print(f"  {peer[0]}: {peer[1]}; ours is {speed:.2f}× as fast{target(times_peer, lambda: speed >= times_peer)}")
    if floor:
        slowness = ours.seconds / floor[1].seconds
        print(f"  {floor[0]}: {floor[1]}; ours takes {slowness:.2f}×{target(of_floor, lambda: slowness <= of_floor)}")
    sys.stdout.flush()
