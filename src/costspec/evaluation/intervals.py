"""Intervals from counts.

A few rare, severe mistakes carry most of a cost, so mean ± 1.96 standard errors is too narrow.
Say 97 messages cost 0 and 3 cost r, and the worst possible costs 5r. Each draw weighs the two
costs by Gamma(97) and Gamma(3), which is a Dirichlet draw, and adds part of a row, Gamma(3/4): at
cost 0 for the lower bound, and at 5r for the upper. A draw is a line in r, so one set serves every r.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Floats
from costspec.costs.exact import Line, to_float
from costspec.evaluation.sample import Sample

TAIL = 0.025
# Half a row would cover only about 94% where one message in twenty is wrong, at 100 messages.
EXTRA_ROW = 0.75
DRAWS = 10_000
FEW_DRAWS = 2_000
_MOST_VARIATES = 4_000_000
_SEED = 20_260_101
_Z = 1.959963984540054


class Proportion(NamedTuple):
    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.hits / self.total, self.total) if self.total else None


def wilson(share: float, total: int) -> tuple[float, float]:
    pull = _Z * _Z / total
    centre, half = share + pull / 2, sqrt(pull * (share * (1 - share) + pull / 4))
    return (centre - half) / (1 + pull) if share else 0.0, (centre + half) / (1 + pull) if share < 1 else 1.0


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Extreme(NamedTuple):
    """The extra row at the highest cost: its weight in each draw, for each distinct ceiling."""

    weight: Floats
    fixed: Floats
    severity: Floats

    def at(self, r: float) -> Floats:
        highest: Floats = np.maximum(self.fixed, r * self.severity)
        return highest @ self.weight

    def pieces(self) -> Iterator[tuple[Floats, Floats]]:
        """Lines in r whose maximum is `at`."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            turns = np.nan_to_num(self.fixed / self.severity)
        for turn in [-1.0, *np.unique(turns)]:
            past = turns <= turn
            yield (self.fixed * ~past) @ self.weight, (self.severity * past) @ self.weight


_NO_EXTREME = Extreme(np.zeros((1, 1)), np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Draws:
    line: Line
    fixed: Floats
    slope: Floats
    above: Extreme
    below: Extreme

    def __neg__(self) -> "Draws":
        line = Line(-self.line.fixed, -self.line.slope)
        return Draws(line, -self.fixed, -self.slope, self.below, self.above)

    def minus(self, other: "Draws") -> "Draws":
        """The difference of two costs that were drawn independently."""
        return Draws(
            self.line - other.line, self.fixed - other.fixed, self.slope - other.slope, self.above, other.above
        )

    def estimate(self, r: Fraction, tail: float = TAIL) -> Estimate:
        value, ratio, outside = to_float(self.line.at(r)), to_float(r), int(tail * len(self.fixed))
        centre = self.fixed + ratio * self.slope
        low = np.partition(centre - self.below.at(ratio), outside)[outside]
        high = np.partition(centre + self.above.at(ratio), -1 - outside)[-1 - outside]
        return Estimate(value, min(float(low), value), max(float(high), value))

    def surely_negative(self) -> tuple[float, float] | None:
        """The range of r in which the upper bound is below 0."""
        # Each draw is convex in r, so it is negative on one range; count how many ranges hold each r.
        start, end = np.zeros(len(self.fixed)), np.full(len(self.fixed), inf)
        for extra_fixed, extra_slope in self.above.pieces():
            fixed, slope = self.fixed + extra_fixed, self.slope + extra_slope
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                root = -fixed / slope
            start = np.where(slope < 0, np.maximum(start, root), start)
            end = np.where(slope > 0, np.minimum(end, root), np.where((slope == 0) & (fixed >= 0), 0, end))
        starts, ends = np.sort(start[start < end]), np.sort(end[start < end])
        holding = np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts, "right")
        needed = len(self.fixed) - int(TAIL * len(self.fixed))
        enough = np.flatnonzero(holding >= needed)
        return (float(starts[enough[0]]), float(ends[enough[-1] + 1 - needed])) if len(enough) else None


def draws_for(*samples: Sample, wanted: int = DRAWS) -> int:
    """Fewer where there are very many distinct costs."""
    distinct = max(sum(map(len, sample.strata.values())) for sample in samples)
    return max(min(wanted, _MOST_VARIATES // distinct), wanted // 5)


def draw(sample: Sample, size: int, stream: int = 0) -> Draws:
    generator = np.random.default_rng([_SEED, stream])
    lines, ceilings = np.zeros((2, size)), sample.ceilings()
    extras: dict[tuple[float, float], Floats] = defaultdict(lambda: np.zeros(size))
    for stratum, cells in sample.strata.items():
        share, merged = to_float(sample.share(stratum)), Counter[tuple[float, float]]()
        for fixed, severity, messages in cells:
            merged[to_float(fixed), to_float(severity)] += messages
        ordered = sorted(merged.items())  # so that the order of labels and rules changes no draw
        values = np.array([cost for cost, _ in ordered])
        weights = np.array([generator.standard_gamma(number, size) for _, number in ordered])
        extra = generator.standard_gamma(share * EXTRA_ROW, size)
        scale = share / (weights.sum(axis=0) + extra)
        lines += values.T @ (weights * scale)
        extras[ceilings[0][stratum], ceilings[1][stratum]] += extra * scale
    extreme = Extreme(np.array(list(extras.values())), *np.array(list(extras)).T)
    below = extreme if sample.is_difference else _NO_EXTREME
    return Draws(sample.line, lines[0] + to_float(sample.price), lines[1], extreme, below)
