"""A limit on the share of messages that a method hands off, held on the rows that it is chosen on."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, inf

import numpy as np

from costspec.costs.arrays import Floats, Ints
from costspec.data.messages import Messages
from costspec.data.precision import as_printed
from costspec.evaluation.steps import ANSWER_ALL
from costspec.language.words import decimal


@dataclass(frozen=True)
class Cap:
    """Messages count alike, whatever their `traffic`. A system's own hand-offs are among the share."""

    share: Fraction
    # Values of r beyond the spec's own at which the choice must be the cheapest, for a method that takes each apart.
    r: tuple[Fraction, ...] = ()

    def allowed(self, messages: Messages) -> int:
        """How many of these may be handed off."""
        return floor(self.share * messages.rows.messages)

    def spare(self, messages: Messages) -> int:
        """How many a threshold may hand off. Below 0 where the system's own hand-offs are too many already."""
        return self.allowed(messages) - messages.rows.messages_in(messages.predicted.decisions.handed)

    def why_not_met(self, messages: Messages) -> str:
        """For a system whose own hand-offs are too many. The share is rounded up, so that it can serve as a cap."""
        own = Fraction(self.allowed(messages) - self.spare(messages), messages.rows.messages)
        return (
            f"no threshold can meet the cap of {decimal(self.share * 100)}%, since the system hands off "
            f"{decimal(Fraction(ceil(own * 1000), 10))}% by itself"
        )

    def highest_threshold(self, messages: Messages) -> float:
        """Infinity where every message may be handed off, and `ANSWER_ALL` where no answer may."""
        answered = messages.predicted.decisions.answered
        count = messages.rows.count
        if count is not None:
            answered &= count > 0
        confidence = messages.predicted.confidence[answered]
        spare = self.spare(messages)
        if spare < 0:
            return ANSWER_ALL
        bar = highest_bar(confidence, None if count is None else count[answered], spare)
        return ANSWER_ALL if bar < inf and bar == as_printed(confidence.min()) else bar


def highest_bar(values: Floats, count: Ints | None, spare: int) -> float:
    """The highest of the values with at most `spare` messages below it; infinity if there are no more than that."""
    if spare >= (len(values) if count is None else count.sum()):
        return inf
    if count is None:
        return as_printed(np.partition(values, spare)[spare])
    order = np.argsort(values)
    return as_printed(values[order[np.searchsorted(np.cumsum(count[order]), spare, "right")]])
