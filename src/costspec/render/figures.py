"""How numbers are written."""

from collections.abc import Iterator
from fractions import Fraction
from math import inf

from costspec.costs.exact import to_float
from costspec.evaluation.intervals import Estimate, Proportion
from costspec.evaluation.view import View
from costspec.render.blocks import Block, say

R_MEANS = "r is how many hand-offs one ordinary wrong answer is worth."


def cost(value: float, sign: str = "-") -> str:
    if value and not 0.0001 <= abs(value) < 1e6:
        return f"{value:{sign}.2g}"
    return f"{value:{sign}.{4 if 0 < abs(value) < 0.001 else 3}f}"


def estimate(found: Estimate) -> str:
    return f"{cost(found.value)} ({cost(found.low)}–{cost(found.high)})"


def difference(found: Estimate) -> str:
    return f"{cost(found.value, '+')} ({cost(found.low, '+')}, {cost(found.high, '+')})"


def ratio(r: Fraction | float) -> str:
    """A value of r that was computed."""
    value = to_float(r) if isinstance(r, Fraction) else r
    return f"{value:.2f}" if 0.1 <= value < 1e6 else f"{value:.3g}"


def given(number: Fraction | float) -> str:
    """A number that the user wrote."""
    return f"{to_float(number) if isinstance(number, Fraction) else number:.12g}"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def proportion(found: Proportion, places: int = 1) -> str:
    if found.interval is None:
        return "n/a"
    low, high = (f"{bound:.{places}%}"[:-1] for bound in found.interval)
    return f"{found.value:.{places}%} ({low}–{high})"


def r_range(start: Fraction | float, end: Fraction | float | None) -> str:
    if end is None or end == inf:
        return f"above r = {ratio(start)}" if start else "at every r"
    return f"from r = {ratio(start)} to {ratio(end)}" if start else f"below r = {ratio(end)}"


def place(scenario: str, r: Fraction) -> str:
    return f"scenario {scenario}, r = {given(r)}"


def labelled(view: View) -> Iterator[tuple[tuple[str, str], str, Fraction]]:
    """Each scenario and r, after the two cells that start its row in a table."""
    for scenario, r in view.cells:
        yield (scenario if r == view.r[0] else "", given(r)), scenario, r


def lock_in_words(view: View) -> str:
    states = {"unlocked": "not locked", "locked": "locked"}
    return states.get(view.lock) or f"locked, but overridden by {' and '.join(view.overrides)}"


def footer(view: View, *notes: str) -> list[Block]:
    return say(*notes, f"Table: {lock_in_words(view)}. Fingerprint:", view.costs.fingerprint)
