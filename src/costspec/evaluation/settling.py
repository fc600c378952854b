"""Whether more messages would settle a difference whose interval holds 0."""

from math import ceil, sqrt
from statistics import NormalDist
from typing import NamedTuple

from costspec.evaluation.intervals import TAIL, Estimate

CHANCES = (0.5, 0.8)
_NORMAL = NormalDist()
_SURE = _NORMAL.inv_cdf(1 - TAIL)
# Even a difference of 0 reaches each of those chances before this many times the messages.
_MOST_TIMES = 100.0
_HALVINGS = 40


class Forecast(NamedTuple):
    """With so many messages in all, today's among them, the interval has this chance to leave out 0."""

    messages: int
    chance: float


def chance_of_settling(difference: Estimate, times: float) -> float:
    """With `times` as many messages, which is more than 1. The true difference may be any that the interval allows."""
    z = abs(difference.value) / ((difference.high - difference.low) / (2 * _SURE))
    spread = sqrt(times - 1)
    return _NORMAL.cdf((z * sqrt(times) - _SURE) / spread) + _NORMAL.cdf((-z * sqrt(times) - _SURE) / spread)


def forecasts(difference: Estimate, messages: int) -> list[Forecast]:
    """One for each of `CHANCES`; none where the difference is settled, or is known to be 0."""
    if not difference.low <= 0 <= difference.high or difference.low == difference.high:
        return []
    found = []
    for chance in CHANCES:
        needed = max(ceil(messages * _times_for(difference, chance)), messages + 1)
        found.append(Forecast(needed, chance_of_settling(difference, needed / messages)))
    return found


def _times_for(difference: Estimate, chance: float) -> float:
    too_few = 1.0
    enough = _MOST_TIMES
    for _ in range(_HALVINGS):
        middle = (too_few + enough) / 2
        if chance_of_settling(difference, middle) < chance:
            too_few = middle
        else:
            enough = middle
    return enough
