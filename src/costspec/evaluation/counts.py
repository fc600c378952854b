"""How often each (truth, decision) occurred, and how much each truth weighs."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import ExactArray, Flags, Ints
from costspec.costs.compiled import Costs
from costspec.data.grouping import group, sum_by
from costspec.errors import InputError
from costspec.language.words import quoted


class Counts(NamedTuple):
    """Distinct rows of a truth and one decision per system, with their counts."""

    truth: Ints
    decisions: Sequence[Ints]
    number: Ints

    @staticmethod
    def of(costs: Costs, truth: Ints, decisions: Sequence[Ints], count: Ints | None) -> "Counts":
        columns = [(truth, len(costs.truths)), *((decision, costs.invented + 1) for decision in decisions)]
        (truths, *distinct), totals = group(columns, count)
        return Counts(truths, distinct, totals)

    @property
    def table(self) -> Ints:
        return np.stack([self.truth, *self.decisions, self.number])

    def where(self, which: Flags | Ints) -> "Counts":
        return Counts(self.truth[which], [decision[which] for decision in self.decisions], self.number[which])


class Mix:
    """The weights that `traffic` gives. Each named truth is a stratum, and stratum 0 holds the rest."""

    def __init__(self, costs: Costs, truth: Ints, count: Ints | None, origin: str) -> None:
        traffic = costs.spec.traffic
        named = sorted(traffic)
        self.strata = np.zeros(len(costs.truths), np.intp)
        if not named:
            self.weights = [Fraction(1, len(truth) if count is None else int(count.sum()))]
            return
        self.strata[[costs.naming.truths[name] for name in named]] = np.arange(1, len(named) + 1)
        (present,), totals = group([(truth, len(costs.truths))], count)
        sizes = sum_by(self.strata[present], totals, len(named) + 1).tolist()
        shares = [1 - sum(traffic.values(), Fraction(0)), *(traffic[name] for name in named)]
        if absent := [name for name, size in zip(named, sizes[1:], strict=True) if not size]:
            raise InputError(f"{origin}: traffic gives a share to {quoted(absent)}, with no rows here; add some")
        if shares[0] and not sizes[0]:
            raise InputError(f"{origin}: traffic leaves a share to the other truths, with no rows here; add some")
        # The weight of one row. All rows together weigh 1.
        self.weights = [share / max(size, 1) for share, size in zip(shares, sizes, strict=True)]

    @property
    def by_truth(self) -> ExactArray:
        return ExactArray(self.strata, self.weights)
