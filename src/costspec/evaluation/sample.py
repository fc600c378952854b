"""Counts as a sample of per-message costs: all that a line or an interval needs."""

from collections import defaultdict
from fractions import Fraction
from functools import cached_property
from operator import sub

import numpy as np

from costspec.costs.exact import Line
from costspec.costs.levels import Flags, Floats
from costspec.costs.table import Costs
from costspec.evaluation.counts import Counts, Mix
from costspec.sources.grouping import group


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
        # By stratum: how many messages have each (fixed, severity).
        self.strata: dict[int, dict[tuple[Fraction, Fraction], int]] = defaultdict(lambda: defaultdict(int))
        for stratum, f, s, total in zip(*(part.tolist() for part in (*codes, totals)), strict=True):
            self.strata[stratum][fixed.values[f], severity.values[s]] += total
        self.strata = {stratum: dict(cells) for stratum, cells in self.strata.items()}
        self.messages = int(totals.sum())

    @cached_property
    def _masses(self) -> dict[int, Fraction]:
        return {stratum: self._mix.weights[stratum] * sum(cells.values()) for stratum, cells in self.strata.items()}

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
            fixed += self._mix.weights[stratum] * sum(f * n for (f, _), n in cells.items() if f)
            slope += self._mix.weights[stratum] * sum(s * n for (_, s), n in cells.items() if s)
        return Line(fixed / self.mass + self.price, slope / self.mass)

    def ceilings(self) -> tuple[Floats, Floats]:
        """By stratum, the highest hand-off cost and the highest severity that could occur."""
        among = slice(None) if self._among is None else self._among[: len(self.costs.truths)]
        highest = np.zeros((2, len(self._mix.weights)))
        by_truth = self.costs.handoff_costs.floats()[:-1], self.costs.worst(self.scenario)[0]
        for row, values in zip(highest, by_truth, strict=True):
            np.maximum.at(row, self._mix.strata[among], values[among])
        return highest[0], highest[1]
