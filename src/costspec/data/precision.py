"""Confidences at the precision that they came in.

A float32 that was written as 0.7 is 0.699999988 once widened, and would then fall below a threshold of 0.7.
So a narrow column stays narrow, and where it must be widened, each value becomes the decimal that it prints as.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from costspec.costs.arrays import Flags, Floats


def reaches(confidence: Floats, threshold: float) -> Flags:
    """Which confidences are at or above the threshold, compared at their own precision."""
    with np.errstate(over="ignore"):
        answered: Flags = confidence >= np.asarray(threshold).astype(confidence.dtype)
    return answered


def as_printed(confidence: np.floating[Any]) -> float:
    """One value as a Python float."""
    return float(str(confidence))


def at_one_precision(columns: Sequence[Floats]) -> Sequence[Floats]:
    """The columns, fit to be joined into one array."""
    if len({column.dtype for column in columns}) == 1:
        return columns
    return [column if column.dtype == np.float64 else column.astype(str).astype(np.float64) for column in columns]


def for_arithmetic(table: Floats) -> Floats:
    """At least float32, since float16 is too coarse to add up."""
    return table.astype(np.promote_types(table.dtype, np.float32), copy=False)
