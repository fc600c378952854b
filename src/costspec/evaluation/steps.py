"""A threshold as a step function of r."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from math import inf
from typing import Literal, NamedTuple

ANSWER_ALL, ANSWER_NONE = -inf, None


class Step(NamedTuple):
    """Holds from `start` up to the next step's start, which belongs to the next: a tie hands off."""

    start: Fraction
    # The lowest confidence that is answered: ANSWER_ALL, ANSWER_NONE or a number.
    cut: float | None

    @property
    def answers(self) -> Literal["all", "some", "none"]:
        return "none" if self.cut is ANSWER_NONE else "all" if self.cut == ANSWER_ALL else "some"

    @property
    def threshold(self) -> float | None:
        return self.cut if self.answers == "some" else None

    @property
    def bar(self) -> float:
        """What a confidence must reach. Nothing reaches NaN."""
        return float("nan") if self.cut is None else self.cut


def step_at(steps: Sequence[Step], r: Fraction) -> Step:
    return steps[bisect_right(steps, r, key=lambda step: step.start) - 1]
