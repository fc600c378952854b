"""How numbers are written."""

from fractions import Fraction
from math import inf

from costspec.costs.exact import Point, to_float
from costspec.evaluation.intervals import Estimate
from costspec.evaluation.proportions import Proportion
from costspec.evaluation.selection import Selection
from costspec.language.words import how_many

R_MEANS = "r is how many hand-offs one ordinary wrong answer is worth."


def number(value: Fraction | None) -> float | None:
    """For JSON."""
    return None if value is None else to_float(value)


def cost(value: float, sign: str = "-") -> str:
    """With the sign "+", a positive one shows it too."""
    if value == 0 or 0.001 <= abs(value) < 1e6:
        return f"{value:{sign}.3f}"
    if 0.0001 <= abs(value) < 0.001:
        return f"{value:{sign}.4f}"
    return f"{value:{sign}.2g}"


def estimate(figure: Estimate) -> str:
    """`0.245 (0.214–0.280)`."""
    return f"{cost(figure.value)} ({cost(figure.low)}–{cost(figure.high)})"


def difference(figure: Estimate) -> str:
    """`+0.007 (-0.020, +0.031)`."""
    return f"{cost(figure.value, '+')} ({cost(figure.low, '+')}, {cost(figure.high, '+')})"


def money(amount: float | None) -> str:
    """Without its currency."""
    return f"{amount:,.2f}"


def ratio(r: Fraction | float) -> str:
    """A value of r that was computed."""
    value = to_float(Fraction(r))
    return f"{value:.2f}" if 0.1 <= value < 1e6 else f"{value:.3g}"


def written(value: Fraction | float) -> str:
    """A number that the user wrote."""
    if isinstance(value, Fraction):
        value = to_float(value)
    return f"{value:.12g}"


def percent(share: float | None, places: int = 1) -> str:
    """`n/a` for 0 of 0."""
    return "n/a" if share is None else f"{share:.{places}%}"


def proportion(share: Proportion, places: int = 1) -> str:
    """`92.8% (91.9–93.7)`."""
    if share.interval is None:
        return "n/a"
    low, high = (percent(bound, places).removesuffix("%") for bound in share.interval)
    return f"{percent(share.value, places)} ({low}–{high})"


def r_range(start: Fraction | float, end: Fraction | float | None) -> str:
    """A start of 0, and an end that is None or infinite, go unsaid."""
    if end is None or end == inf:
        return f"above r = {ratio(start)}" if start else "at every r"
    return f"from r = {ratio(start)} to {ratio(end)}" if start else f"below r = {ratio(end)}"


def units_note(units: int) -> str:
    """What the intervals rest on, where rows share ids. Without a full stop."""
    return f"rows that share an id count as one, so the intervals rest on {how_many(units, 'unit')}"


def place(point: Point) -> str:
    """`scenario both, r = 5`."""
    return f"scenario {point.scenario}, r = {written(point.r)}"


def row_label(selection: Selection, point: Point) -> tuple[str, str]:
    """The two cells that start a point's row in a table. A scenario is named on its first row alone."""
    return point.scenario if point.r == selection.r[0] else "", written(point.r)
