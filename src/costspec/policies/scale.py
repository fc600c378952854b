"""Shares against percentages: on the wrong scale, every confidence falls on one side of a threshold."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from costspec.costs.arrays import Floats
from costspec.data.messages import Predicted
from costspec.data.precision import as_printed
from costspec.errors import InputError
from costspec.policies.method import finite_numbers

# Some classifiers round a share to just above 1.
_HIGHEST_SHARE = 1.01
# A percentage is nearly always above the first, and mostly above the second.
_SURELY_NO_SHARE = 2
_TYPICAL_PERCENTAGE = 10
# Fewer percentages than this may all be below 1 by chance.
_ENOUGH_ROWS = 10


@dataclass(frozen=True)
class Scale:
    """A policy was tuned on confidences from 0 to `top`, which is 1 or 100, and none was below `lowest`."""

    top: int
    lowest: float
    # On a scale to 1, anything above this is refused.
    limit: float = _SURELY_NO_SHARE

    @staticmethod
    def of(confidence: Floats) -> "Scale | None":
        """None for scores that are neither shares nor percentages, such as log-probabilities."""
        confidence = confidence[np.isfinite(confidence)]
        if not len(confidence) or confidence.min() < 0:
            return None
        lowest = as_printed(confidence.min())
        if confidence.max() < _HIGHEST_SHARE:
            return Scale(1, lowest)
        if np.mean(confidence > _TYPICAL_PERCENTAGE) > 0.5:
            return Scale(100, lowest)
        return None

    @staticmethod
    def of_thresholds(thresholds: Floats) -> "Scale | None":
        """For a policy file that does not state its scale. Thresholds say less about it, so less is refused."""
        scale = Scale.of(thresholds)
        return None if scale is None else replace(scale, limit=_TYPICAL_PERCENTAGE)

    def require(self, predicted: Predicted) -> None:
        """Stop at answers whose confidences are on the other scale."""
        answered = predicted.decisions.answered
        if self.top == 1:
            beyond = answered & (predicted.confidence > self.limit)
            if beyond.any():
                _refuse(predicted.rows.place(int(beyond.argmax())), here=100, tuned=1)
            return
        confidence = predicted.confidence[answered]
        are_shares = len(confidence) > 0 and confidence.min() >= 0 and 0 < confidence.max() < _HIGHEST_SHARE
        may_be_chance = len(confidence) < _ENOUGH_ROWS and self.lowest < _HIGHEST_SHARE
        if are_shares and not may_be_chance:
            _refuse(predicted.rows.origin, here=1, tuned=100)

    def store(self) -> dict[str, Any]:
        """As JSON's types."""
        return {"top": self.top, "lowest": self.lowest, "limit": self.limit}

    @staticmethod
    def restore(stored: Any) -> "Scale":
        """Damage may raise a `ValueError`, `LookupError` or `TypeError`."""
        if stored["top"] not in (1, 100):
            raise ValueError(stored)
        return Scale(stored["top"], *finite_numbers([stored["lowest"], stored["limit"]]))


def _refuse(place: str, *, here: int, tuned: int) -> NoReturn:
    raise InputError(
        f"{place}: the confidences here and those tuned on have different scales, "
        f"0 to {here} and 0 to {tuned}; put them on the same one"
    )
