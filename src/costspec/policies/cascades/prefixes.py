"""The least prefix sum of a row of numbers, after each of many changes to them.

Say the row is (0, 0, 0). At time 0 it becomes (-1, 0, 0), and at time 1 (-1, 3, -5). Its least prefix sums are -1 and
-3. Each node of a binary tree over the row holds its sum and its least prefix, at every time at which one of its leaves
changes. A level has no more such entries than there are changes, and is made from the one below in a few array
operations.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from costspec.costs.arrays import Ints

Whole = NDArray[Any]
"""Whole numbers: int64 where their sums fit, and otherwise Python's own."""


def totals_by(codes: Ints, values: Whole, size: int) -> Whole:
    """For each code below `size`, the sum of its values."""
    totals = np.zeros(size, values.dtype)
    np.add.at(totals, codes, values)
    return totals


def _starts_of_runs(keys: Ints) -> Ints:
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))


def least_prefixes(times: Ints, leaves: Ints, changes: Whole, duration: int) -> Whole:
    """For each time below `duration`, the least sum of leaves 0 to n, with all changes up to that time."""
    width = 1 << int(leaves.max(initial=0)).bit_length()
    # A key is node × duration + time. Every leaf has an entry at time 0, so that a look-up never leaves its node.
    keys = np.concatenate([np.arange(width) * duration, leaves * duration + times])
    order = np.argsort(keys)
    keys = keys[order]
    starts = _starts_of_runs(keys)
    keys = keys[starts]
    changes = np.add.reduceat(np.concatenate([np.zeros(width, changes.dtype), changes])[order], starts)
    running = np.cumsum(changes)
    total = running - (running - changes)[keys % duration == 0][keys // duration]
    least: Whole = total
    while width > 1:
        nodes, times = np.divmod(keys, duration)
        parents = np.sort(nodes // 2 * duration + times, kind="stable")  # it merges the runs that are in order
        parents = parents[_starts_of_runs(parents)]
        of_left = parents + parents // duration * duration
        left = np.searchsorted(keys, of_left, "right") - 1
        right = np.searchsorted(keys, of_left + duration, "right") - 1
        least = np.minimum(least[left], total[left] + least[right])
        total = total[left] + total[right]
        keys = parents
        width //= 2
    return least.take(np.searchsorted(keys, np.arange(duration), "right") - 1)
