"""Whether a change makes any single message costlier. That is exact, and needs no interval."""

from collections.abc import Sequence
from math import lcm

import numpy as np
from numpy.typing import NDArray

from costspec.costs.axes import Cells
from costspec.costs.compiled import Costs
from costspec.costs.exact import Point
from costspec.data.counts import Counts
from costspec.data.unit_pairing import PairedUnits, risen


def makes_any_costlier(joint: Counts | PairedUnits, costs: Costs, point: Point) -> bool:
    """Under repeats, a message's cost is the mean over the rows that have its id and its truth."""
    if isinstance(joint, Counts):
        before, after = _in_whole_numbers(costs, point, [joint.cells(0), joint.cells(1)])
        return bool((after > before).any())
    before, after = _in_whole_numbers(costs, point, [counts.cells() for counts in joint.counts])
    return len(risen(joint.tries(0, before), joint.tries(1, after))) > 0


def _in_whole_numbers(costs: Costs, point: Point, sides: Sequence[Cells]) -> list[NDArray[np.object_]]:
    """Each cell's cost as a Python integer, over one denominator for all."""
    exact = [
        costs.fixed(cells).combine(
            costs.severities.of(point.scenario, cells), lambda fixed, severity: fixed + point.r * severity
        )
        for cells in sides
    ]
    denominator = lcm(*(value.denominator for each in exact for value in each.values))
    return [np.array([int(value * denominator) for value in each.values], object)[each.codes] for each in exact]
