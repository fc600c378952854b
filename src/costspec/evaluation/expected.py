"""The decision of least expected cost.

Every wrong answer scales with r and no hand-off does. So the best answer is the same at every r,
and each message has one r from which it is handed off. One matrix product serves every r.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Floats, Ints
from costspec.costs.compiled import Costs
from costspec.costs.exact import to_float
from costspec.evaluation.calibration import Calibration, Columns

_BLOCK = 1 << 17  # cells; a block stays in the cache


class Advice(NamedTuple):
    answer: Ints
    # The expected severity of that answer, and the expected cost of a hand-off, in proportion.
    harm: Floats
    saving: Floats
    handoff: int

    def at(self, r: Fraction) -> Ints:
        """Equal costs go to handing off."""
        answered = self.harm * to_float(r) < self.saving
        return self.handoff - (self.handoff - self.answer) * answered


class Adviser:
    """Without a calibration, the probabilities are taken as they are."""

    def __init__(self, costs: Costs, scenario: str, classes: Sequence[str], calibration: Calibration | None) -> None:
        self._columns, self._calibration, self._handoff = Columns(costs, classes), calibration, costs.handoff
        intents = self._columns.intents
        truths = (
            [*(costs.truths[intent] for intent in intents), *calibration.outside_shares] if calibration else classes
        )
        rows = np.array([costs.naming.truths.get(name, len(costs.truths)) for name in truths])
        table = np.column_stack(
            [costs.severity(scenario, rows[:, None], intents).floats(), costs.handoff_costs.floats()[rows]]
        )
        if calibration:
            table *= np.array([calibration.weights.get(name, 1) for name in truths])[:, None]
            outside = np.array(list(calibration.outside_shares.values())) @ table[len(intents) :]
            table = np.vstack([table[: len(intents)], outside])
            if ((table == 0) | ((table > 1e-8) & (table < 1e8))).all():
                table = table.astype(np.float32)
        self._severity, self._saving = np.ascontiguousarray(table[:, :-1]), table[:, -1].copy()

    def _expected(self, probabilities: Floats) -> tuple[Floats, Floats]:
        if self._calibration is None:
            return probabilities @ self._severity, probabilities @ self._saving
        chances, outside = self._calibration.chances(self._columns, probabilities)
        harms, saving = chances @ self._severity[:-1], chances @ self._saving[:-1]
        if outside is None:
            return harms, saving
        return harms + np.outer(outside, self._severity[-1]), saving + outside * self._saving[-1]

    def advise(self, probabilities: Floats) -> Advice:
        best = np.empty(len(probabilities), np.intp)
        harm, saving = np.empty((2, len(probabilities)))
        step = max(_BLOCK // probabilities.shape[1], 64)
        for start in range(0, len(probabilities), step):
            rows = slice(start, start + step)
            harms, saving[rows] = self._expected(probabilities[rows])
            best[rows] = harms.argmin(axis=1)
            harm[rows] = harms[np.arange(len(harms)), best[rows]]
        return Advice(self._columns.intents.astype(np.int16)[best], harm, saving, self._handoff)
