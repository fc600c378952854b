"""Two ways to decide the same messages, side by side."""

from costspec.costs.exact import Point
from costspec.data.counts import Counts
from costspec.data.unit_pairing import InUnits, PairedUnits
from costspec.evaluation.pair import Pair
from costspec.evaluation.system import AdaptiveSystem


def on_same_rows(a: AdaptiveSystem, b: AdaptiveSystem) -> Pair:
    """Both must hold the same messages in the same order, so no pairing is needed."""
    assert a.rows is not None
    assert b.rows is not None
    messages, decide_a = a.rows
    _, decide_b = b.rows

    def joint(point: Point) -> Counts | PairedUnits:
        decisions = [decide_a(point).decisions, decide_b(point).decisions]
        if a.units is None:
            return Counts.of(messages.truths, decisions, messages.rows.count)
        return PairedUnits.of([InUnits(messages, a.units)] * 2, decisions)

    return Pair(a, b, joint)
