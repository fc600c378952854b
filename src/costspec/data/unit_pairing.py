"""Two systems on the same units. Single tries are never matched, so one may have five where the other has one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Ints
from costspec.costs.axes import Cells, Decisions
from costspec.data.counts import Counts
from costspec.data.grouping import group
from costspec.data.messages import Messages
from costspec.data.pairing import PairingError, refuse_missing
from costspec.data.units import UnitCounts, Units
from costspec.language.words import how_many, quoted

_EXAMPLES = 3


class InUnits(NamedTuple):
    """One system's messages, with the unit of each."""

    messages: Messages
    units: Units


class PairedUnits(NamedTuple):
    """Two systems' counts, and how those fall into the units that they share."""

    counts: Sequence[Counts]
    # Its columns are the rows of the first system's counts, and then those of the second's.
    units: UnitCounts
    # Whether every unit has the same decisions in both, but for one factor in the number of tries.
    decide_alike: bool

    @staticmethod
    def of(sides: Sequence[InUnits], decisions: Sequence[Decisions]) -> "PairedUnits":
        """Two sides that `require_same_units` has passed, and what each decided."""
        counts: list[Counts] = []
        entries = []
        contents = []
        for (messages, units), decided in zip(sides, decisions, strict=True):
            own = Counts.of(messages.truths, [decided], messages.rows.count)
            rows = own.rows_of(Cells(messages.truths, decided))
            (codes, rows), totals = group([units.bounded, (rows, len(own.messages))], messages.rows.count)
            entries.append((codes, rows + sum(len(each.messages) for each in counts), totals))
            contents.append((codes, own.cells().keys[rows], totals // np.gcd.reduce(totals)))
            counts.append(own)
        together = UnitCounts.of(*map(np.concatenate, zip(*entries, strict=True)))
        return PairedUnits(counts, together, all(map(np.array_equal, *contents)))


def require_same_units(a: InUnits, b: InUnits) -> None:
    """Both must have the same ids, and under each id the same truths, however often."""
    if a.units.names != b.units.names:
        for has, lacks in ((a, b), (b, a)):
            if missing := sorted(set(has.units.names) - set(lacks.units.names)):
                refuse_missing(has.messages.rows.origin, lacks.messages.rows.origin, len(missing), missing)
    bound = a.messages.costs.axes.truth_bound
    differ = np.unique(np.setxor1d(_truths_of_units(a), _truths_of_units(b), assume_unique=True) // bound)
    if len(differ):
        examples = quoted(a.units.names[unit] for unit in differ[:_EXAMPLES].tolist())
        raise PairingError(
            f"{a.messages.rows.origin} and {b.messages.rows.origin} give different truths to "
            f"{how_many(len(differ), 'id')}, such as {examples}; make them agree"
        )


def _truths_of_units(side: InUnits) -> Ints:
    """One number for each unit and truth that occur together."""
    truths = side.messages.truths
    (units, codes), _ = group([side.units.bounded, truths.bounded], side.messages.rows.count)
    return units * truths.axes.truth_bound + codes
