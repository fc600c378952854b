"""How much each message weighs, so that the data stands for real traffic."""

from fractions import Fraction

import numpy as np

from costspec.costs.arrays import ExactArray, Ints
from costspec.costs.axes import Truths
from costspec.data.grouping import group, sum_by
from costspec.errors import InputError
from costspec.language.words import quoted


class TrafficWeights:
    """Each truth that `traffic` names is a stratum, and stratum 0 holds the rest. All messages together weigh 1."""

    def __init__(self, truths: Truths, count: Ints | None, origin: str) -> None:
        axes = truths.axes
        traffic = axes.spec.traffic
        self._strata = np.zeros(axes.truth_bound, np.intp)
        if not traffic:
            messages = len(truths) if count is None else int(count.sum())
            self.by_stratum = [Fraction(1, messages)]
            return
        named = sorted(traffic)
        self._strata[axes.truths(named).codes] = np.arange(1, len(named) + 1)
        (present,), totals = group([truths.bounded], count)
        sizes = sum_by(self._strata[present], totals, len(named) + 1).tolist()
        shares = [1 - sum(traffic.values(), Fraction(0)), *(traffic[name] for name in named)]
        if absent := [name for name, size in zip(named, sizes[1:], strict=True) if not size]:
            raise InputError(f"{origin}: traffic gives a share to {quoted(absent)}, with no rows here; add some")
        if shares[0] and not sizes[0]:
            raise InputError(f"{origin}: traffic leaves a share to the other truths, with no rows here; add some")
        self.by_stratum = [share / max(size, 1) for share, size in zip(shares, sizes, strict=True)]

    def strata(self, truths: Truths) -> Ints:
        """The stratum of each of these truths."""
        return self._strata[truths.codes]

    def of(self, truths: Truths) -> ExactArray:
        """The weight of one message with each of these truths."""
        return ExactArray(self.strata(truths), self.by_stratum)
