"""Any number of systems under one view: who is cheapest where."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from costspec.costs.exact import Line
from costspec.evaluation.gate import Gate
from costspec.evaluation.lines import lowest
from costspec.evaluation.pair import Pair
from costspec.evaluation.score import Score, System
from costspec.evaluation.view import View

HAND_OFF_EVERYTHING = "hand off everything"


class Cheapest(NamedTuple):
    scenario: str
    system: str
    from_r: Fraction
    to_r: Fraction | None


@dataclass(frozen=True)
class Results:
    view: View
    systems: Sequence[System]
    pairs: Sequence[Pair] = ()
    gate: Gate | None = None

    @property
    def straight(self) -> bool:
        return all(isinstance(system, Score) for system in self.systems)

    def _lines(self, scenario: str, r: Fraction) -> list[Line]:
        scores = [system.at(scenario, r) for system in self.systems]
        return [*(score.line(scenario) for score in scores), scores[0].handing_everything_off()]

    def _name(self, position: int) -> str:
        return self.systems[position].name if position < len(self.systems) else HAND_OFF_EVERYTHING

    def cheapest_at(self, scenario: str, r: Fraction) -> str:
        costs = [line.at(r) for line in self._lines(scenario, r)]
        return self._name(costs.index(min(costs)))

    def cheapest(self, scenario: str) -> list[Cheapest]:
        """Ranges from r = 0 on; or, where a system is no single line, each listed r as a range of its own."""
        if not self.straight:
            return [Cheapest(scenario, self.cheapest_at(scenario, r), r, r) for r in self.view.r]
        spans = lowest(self._lines(scenario, self.view.r[0]))
        return [Cheapest(scenario, self._name(line), start, end) for line, start, end in spans]
