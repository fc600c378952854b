"""Which of several systems is cheapest where. Handing everything off always competes."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from costspec.costs.exact import Line, Point
from costspec.evaluation.handing_off import HAND_OFF_EVERYTHING
from costspec.evaluation.lines import lowest
from costspec.evaluation.system import FixedSystem, System


class Cheapest(NamedTuple):
    """The cheapest choice from one r to another; None is for ever."""

    scenario: str
    system: str
    from_r: Fraction
    to_r: Fraction | None


def are_lines(systems: Sequence[System]) -> bool:
    """Whether every system decides alike at every r."""
    return all(isinstance(system, FixedSystem) for system in systems)


def _contenders(systems: Sequence[System], point: Point) -> tuple[list[str], list[Line]]:
    tallies = [system.at(point).tally for system in systems]
    names = [*(system.description.name for system in systems), HAND_OFF_EVERYTHING]
    return names, [*(tally.line(point.scenario) for tally in tallies), tallies[0].handing_everything_off]


def _cheapest_at(systems: Sequence[System], point: Point) -> str:
    """A tie goes to the earlier system."""
    names, lines = _contenders(systems, point)
    costs = [line.at(point.r) for line in lines]
    return names[costs.index(min(costs))]


def cheapest_ranges(systems: Sequence[System], scenario: str, listed: Sequence[Fraction]) -> list[Cheapest]:
    """Ranges from r = 0 on; or, where a system is no single line, each listed r as a range of its own."""
    if not are_lines(systems):
        return [Cheapest(scenario, _cheapest_at(systems, Point(scenario, r)), r, r) for r in listed]
    names, lines = _contenders(systems, Point(scenario, listed[0]))
    return [Cheapest(scenario, names[span.position], span.start, span.end) for span in lowest(lines)]
