"""Two systems side by side. A difference is always b minus a."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Flags, Ints
from costspec.costs.exact import to_float
from costspec.data.pairing import PairingError
from costspec.evaluation.counts import Counts
from costspec.evaluation.intervals import DRAWS, FEW_DRAWS, TAIL, Draws, Estimate, draw, draws_for
from costspec.evaluation.lines import BreakEven, crossing
from costspec.evaluation.messages import Messages
from costspec.evaluation.sample import Sample
from costspec.evaluation.score import Intent, Score, System, team_names
from costspec.language.words import how_many, quote, quoted

Joint = Callable[[str, Fraction], Counts]
"""The counts of (truth, a's decision, b's decision) at a scenario and r."""

AT_RISK = "(at risk)"


class GroupDifference(NamedTuple):
    """Per message of the group; `part` is what the group adds to the whole difference."""

    group: str
    messages: int
    difference: Estimate
    part: float


class Moved(NamedTuple):
    a: Intent
    b: Intent
    too_few: bool


def require_same_truths(a: Messages, b: Messages, b_rows: Ints | slice) -> None:
    differ = np.flatnonzero(a.truth != b.truth[b_rows])
    if not len(differ):
        return
    number = how_many(len(differ) if a.count is None else int(a.count[differ].sum()), "message")
    both = f"{a.rows.origin} and {b.rows.origin}"
    if "id" in a.rows.names and ("id" in b.rows.names or a.count is not None):
        examples = quoted(a.rows.ids[row] for row in differ[:3])
        raise PairingError(f"{both} give different truths to {number}, such as the ids {examples}; make them agree")
    truths = quote(a.costs.truths[a.truth[differ[0]]]), quote(a.costs.truths[b.truth[differ[0]]])
    raise PairingError(
        f"{both} cannot be paired by order: the truths of {number} differ, first at "
        f"{a.rows.place(int(differ[0]))} ({truths[0]}, {truths[1]}); give both an id column"
    )


class Pair:
    def __init__(self, a: System, b: System, joint: Joint | None, why_unpaired: str | None = None) -> None:
        self.a, self.b, self._joint, self.why_unpaired = a, b, joint, why_unpaired
        self.costs = a.costs
        self.straight = isinstance(a, Score) and isinstance(b, Score)
        self._draws: dict[object, tuple[Draws, Sample] | None] = {}

    @property
    def paired(self) -> bool:
        return self._joint is not None

    def break_even(self, scenario: str) -> BreakEven | None:
        """None where a system is no single line."""
        if isinstance(self.a, Score) and isinstance(self.b, Score):
            return crossing(self.a.line(scenario), self.b.line(scenario))
        return None

    def _drawn(self, scenario: str, r: Fraction, size: int, group: str | None = None) -> tuple[Draws, Sample] | None:
        key = (scenario, None if self.straight else r, size, group)
        if key not in self._draws:
            self._draws[key] = self._draw(scenario, r, size, None if group is None else self._groups[group]())
        return self._draws[key]

    def _draw(self, scenario: str, r: Fraction, size: int, among: Flags | None) -> tuple[Draws, Sample] | None:
        a, b = self.a.at(scenario, r), self.b.at(scenario, r)
        if self._joint:
            sample = Sample(self.costs, scenario, self._joint(scenario, r), a.mix, b.about.price - a.about.price, among)
            return (draw(sample, draws_for(sample, wanted=size)), sample) if sample.messages else None
        first, second = (Sample(self.costs, scenario, s.counts, s.mix, s.about.price, among) for s in (a, b))
        if not first.messages or not second.messages:
            return None
        size = draws_for(first, second, wanted=size)
        return draw(second, size, stream=1).minus(draw(first, size)), first

    def _whole(self, scenario: str, r: Fraction, size: int = DRAWS) -> Draws:
        drawn = self._drawn(scenario, r, size)
        assert drawn is not None
        return drawn[0]

    def difference(self, scenario: str, r: Fraction, tail: float = TAIL) -> Estimate:
        size = DRAWS if tail >= TAIL else min(max(DRAWS, round(100 / tail)), 400_000)
        return self._whole(scenario, r, size).estimate(r, tail)

    def surely_cheaper(self, scenario: str) -> tuple[tuple[float, float] | None, tuple[float, float] | None]:
        """The ranges of r in which a, and b, is surely the cheaper. For straight lines."""
        draws = self._whole(scenario, Fraction(1))
        return (-draws).surely_negative(), draws.surely_negative()

    def identical(self, scenario: str, r: Fraction) -> bool:
        counts = self._joint(scenario, r) if self._joint else None
        return counts is not None and np.array_equal(counts.decisions[0], counts.decisions[1])

    @cached_property
    def _groups(self) -> dict[str, Callable[[], Flags]]:
        def team(position: int) -> Callable[[], Flags]:
            return lambda: self.costs.teams == position

        at_risk = {AT_RISK: lambda: self.costs.at_risk} if self.costs.spec.at_risk else {}
        return at_risk | {name: team(position) for position, name in enumerate(team_names(self.costs))}

    def by_group(self, scenario: str, r: Fraction) -> list[GroupDifference]:
        """For the at-risk intents together, then for each team."""
        found = []
        for name in self._groups:
            if drawn := self._drawn(scenario, r, FEW_DRAWS, name):
                draws, sample = drawn
                part = to_float(draws.line.at(r) * sample.mass)
                found.append(GroupDifference(name, sample.messages, draws.estimate(r), part))
        return found

    def moved(self, scenario: str, r: Fraction) -> list[Moved]:
        """Intents whose precision or recall changed: at-risk ones first, then by the size of the change."""
        fewest = self.costs.spec.checks["test_per_intent"]

        def figures(intent: Intent) -> tuple[float | None, float | None]:
            return intent.precision.value, intent.recall.value

        def change(moved: Moved) -> float:
            return max(abs((x or 0) - (y or 0)) for x, y in zip(figures(moved.a), figures(moved.b), strict=True))

        intents = zip(self.a.at(scenario, r).intents, self.b.at(scenario, r).intents, strict=True)
        found = [Moved(a, b, min(a.support, b.support) < fewest) for a, b in intents if figures(a) != figures(b)]
        return sorted(found, key=lambda moved: (not moved.a.at_risk, -change(moved), moved.a.name))
