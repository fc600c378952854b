"""Confidences on any scale as log-odds, over which the chance of a mistake is close to a logistic curve."""

from dataclasses import dataclass
from math import exp, floor, inf, log, log10
from typing import Any

import numpy as np

from costspec.costs.arrays import Floats
from costspec.policies.method import finite_numbers
from costspec.policies.scale import Scale

# The log-odds of 0.9999. Beyond it, a confidence says no more.
_MOST = log(9999)
# Those of a classifier's own probabilities lie about here, and vary about this much.
_USUAL_MEAN = 2.0
_USUAL_SPREAD = 1.5
_PLACES = 5


@dataclass(frozen=True)
class LogOdds:
    """Shares, percentages and logs are probabilities, by their `top` as in `Scale`. Other scores have None.

    `shift + stretch × that` then spreads other scores, and probabilities that hardly vary, as a classifier's are.
    """

    top: int | None
    shift: float = 0.0
    stretch: float = 1.0

    @staticmethod
    def fit(confidence: Floats, weight: Floats) -> "LogOdds":
        """For these confidences, of which each has a weight."""
        scale = Scale.of(confidence)
        top = None if scale is None else scale.top
        values = _unstretched(top, confidence)
        finite = np.isfinite(values)
        if not finite.all():
            values = values[finite]
            weight = weight[finite]
        if not len(values):
            return LogOdds(top)
        mean = float(values @ weight / weight.sum())
        spread = float(np.sqrt((values - mean) ** 2 @ weight / weight.sum())) if np.ptp(values) else 0.0
        if top is not None and not 0 < spread < _USUAL_SPREAD:
            return LogOdds(top)
        stretch = _USUAL_SPREAD / spread if spread else 1.0
        return LogOdds(top, (_USUAL_MEAN if top is None else mean) - stretch * mean, stretch)

    def of(self, confidence: Floats) -> Floats:
        """Each one's."""
        return np.clip(self.shift + self.stretch * _unstretched(self.top, confidence), -_MOST, _MOST)

    def confidence_at(self, log_odds: float) -> float:
        """The reverse, rounded; or an infinity where every confidence, or none, reaches these log-odds."""
        value = (log_odds - self.shift) / self.stretch
        if abs(log_odds) >= _MOST:
            return inf if log_odds > 0 else -inf
        if self.top is None:
            return round(value, _PLACES + floor(log10(self.stretch)))
        if abs(value) >= _MOST:
            return inf if value > 0 else -inf
        share = 1 / (1 + exp(-value))
        return float(f"{share * self.top if self.top else log(share):.{_PLACES + 1}g}")

    @staticmethod
    def restore(stored: Any) -> "LogOdds":
        """Damage may raise a `ValueError`, `LookupError` or `TypeError`."""
        shift, stretch = finite_numbers([stored["shift"], stored["stretch"]])
        if stored["top"] not in (None, 0, 1, 100) or stretch <= 0:
            raise ValueError(stored)
        return LogOdds(stored["top"], shift, stretch)


def _unstretched(top: int | None, confidence: Floats) -> Floats:
    wide = confidence.astype(np.float64, copy=False)
    if top is None:
        return wide
    share = np.clip(wide / top if top else np.exp(wide), 1e-4, 1 - 1e-4)
    log_odds: Floats = np.log(share / (1 - share))
    return log_odds
