"""Counts as a sample of per-message costs: all that a line or an interval needs."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from math import lcm
from operator import sub
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Flags, Floats
from costspec.costs.compiled import Costs
from costspec.costs.exact import Line
from costspec.data.grouping import group
from costspec.evaluation.counts import Counts, Mix


class Cell(NamedTuple):
    """Messages that cost the same. Two cells may hold the same cost."""

    fixed: Fraction
    severity: Fraction
    messages: int


def _total(terms: Iterable[tuple[Fraction, int]]) -> Fraction:
    """The sum of value × count, reduced once and not at every term."""
    numerator, denominator = 0, 1
    for value, count in terms:
        common = lcm(denominator, value.denominator)
        numerator = numerator * (common // denominator) + count * value.numerator * (common // value.denominator)
        denominator = common
    return Fraction(numerator, denominator)


class Sample:
    """The costs of one system; or, where the counts hold two decisions, the second's minus the first's.

    `among` narrows it to some truths. `price` is added to every message.
    """

    def __init__(
        self, costs: Costs, scenario: str, counts: Counts, mix: Mix, price: Fraction, among: Flags | None = None
    ) -> None:
        self.costs, self.scenario, self.price, self._mix, self._among = costs, scenario, price, mix, among
        truth, decisions, number = counts if among is None else counts.where(among[counts.truth])
        self.is_difference = len(decisions) == 2
        fixed, severity = costs.fixed(truth, decisions[-1]), costs.severity(scenario, truth, decisions[-1])
        if self.is_difference:
            fixed = fixed.combine(costs.fixed(truth, decisions[0]), sub)
            severity = severity.combine(costs.severity(scenario, truth, decisions[0]), sub)
        columns = [(mix.strata[truth], len(mix.weights)), *((c, len(values)) for c, values in (fixed, severity))]
        codes, totals = group(columns, number)
        self.strata: dict[int, list[Cell]] = defaultdict(list)
        for stratum, f, s, total in zip(*(part.tolist() for part in (*codes, totals)), strict=True):
            self.strata[stratum].append(Cell(fixed.values[f], severity.values[s], total))
        self.messages = int(totals.sum())

    @cached_property
    def _masses(self) -> dict[int, Fraction]:
        return {
            stratum: self._mix.weights[stratum] * sum(cell.messages for cell in cells)
            for stratum, cells in self.strata.items()
        }

    @cached_property
    def mass(self) -> Fraction:
        """These messages' share of all traffic."""
        return sum(self._masses.values(), Fraction(0))

    def share(self, stratum: int) -> Fraction:
        return self._masses[stratum] / self.mass

    @cached_property
    def line(self) -> Line:
        fixed = slope = Fraction(0)
        for stratum, cells in self.strata.items():
            fixed += self._mix.weights[stratum] * _total((f, n) for f, _, n in cells)
            slope += self._mix.weights[stratum] * _total((s, n) for _, s, n in cells)
        return Line(fixed / self.mass + self.price, slope / self.mass)

    def ceilings(self) -> tuple[Floats, Floats]:
        """By stratum, the highest hand-off cost and the highest severity that could occur."""
        among = slice(None) if self._among is None else self._among[: len(self.costs.truths)]
        highest = np.zeros((2, len(self._mix.weights)))
        by_truth = self.costs.handoff_costs.floats()[:-1], self.costs.worst(self.scenario)[0]
        for row, values in zip(highest, by_truth, strict=True):
            np.maximum.at(row, self._mix.strata[among], values[among])
        return highest[0], highest[1]
