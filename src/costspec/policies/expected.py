"""Take the decision of least expected cost, on calibrated probabilities.

Every wrong answer scales with r and no hand-off does. So the best answer is the same at every r,
and each message has one r from which it is handed off. One matrix product serves every r.
"""

from collections.abc import Sequence
from dataclasses import asdict
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from costspec.costs.arrays import Floats
from costspec.costs.axes import Cells, Decisions
from costspec.costs.compiled import Costs
from costspec.costs.exact import Point, to_float
from costspec.data.messages import Messages, Predicted
from costspec.data.precision import for_arithmetic
from costspec.errors import InputError
from costspec.evaluation.system import Decided, Decider
from costspec.evaluation.traffic import TrafficWeights
from costspec.language.words import quoted
from costspec.policies.calibration import Calibration, ClassColumns, calibrate
from costspec.policies.method import Method, finite_numbers

_BLOCK = 1 << 17  # cells; a block stays in the cache
_FEWEST_ROWS = 64


class BestAnswers(NamedTuple):
    """Each message's best answer; and in proportion, its expected severity and the expected cost of a hand-off."""

    answers: Decisions
    severity: Floats
    handoff_cost: Floats

    def at(self, r: Fraction) -> Decisions:
        """Equal costs go to handing off."""
        return self.answers.handed_off_unless(self.severity * to_float(r) < self.handoff_cost)


class Expectations:
    """One scenario's costs, laid out for a classifier's columns. Without a calibration, those are taken as they are."""

    def __init__(self, costs: Costs, scenario: str, classes: Sequence[str], calibration: Calibration | None) -> None:
        self._columns = ClassColumns(costs, classes)
        self._calibration = calibration
        intents = self._columns.intents
        names = classes if calibration is None else [*self._columns.intent_names, *calibration.outside_shares]
        truths = costs.axes.truths(names)
        severity = costs.severities.of(scenario, Cells(truths[:, None], intents)).floats()
        table = np.column_stack([severity, costs.handoff_costs(truths).floats()])
        if calibration is not None:
            table *= np.array([calibration.weights.get(name, 1) for name in names])[:, None]
            # The truths that have no column become one last row.
            outside = np.array(list(calibration.outside_shares.values())) @ table[len(intents) :]
            table = np.vstack([table[: len(intents)], outside])
            fits_float32 = (table == 0) | ((table > 1e-8) & (table < 1e8))
            if fits_float32.all():
                table = table.astype(np.float32)
        self._severity = np.ascontiguousarray(table[:, :-1])
        self._handoff_cost = table[:, -1].copy()

    def _expected(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """The severity of each answer, and the cost of a hand-off."""
        if self._calibration is None:
            return probabilities @ self._severity, probabilities @ self._handoff_cost
        chances, outside = self._calibration.chances(self._columns, probabilities)
        severity = chances @ self._severity[:-1]
        handoff_cost = chances @ self._handoff_cost[:-1]
        if outside is None:
            return severity, handoff_cost
        return severity + np.outer(outside, self._severity[-1]), handoff_cost + outside * self._handoff_cost[-1]

    def best_answers(self, probabilities: Floats) -> BestAnswers:
        """Of equally good answers, the one in the earlier column."""
        best = np.empty(len(probabilities), np.intp)
        least_severity, handoff_cost = np.empty((2, len(probabilities)))
        step = max(_BLOCK // probabilities.shape[1], _FEWEST_ROWS)
        for start in range(0, len(probabilities), step):
            rows = slice(start, start + step)
            severity, handoff_cost[rows] = self._expected(for_arithmetic(probabilities[rows]))
            best[rows] = severity.argmin(axis=1)
            least_severity[rows] = severity[np.arange(len(severity)), best[rows]]
        intents = self._columns.intents
        answers = Decisions(intents.axes, intents.codes.astype(np.int16)[best])  # small, since each r copies it
        return BestAnswers(answers, least_severity, handoff_cost)


class LeastExpectedCost(Method):
    """The answer need not be the likeliest class, and the system's own prediction plays no part."""

    name = "expected-cost"
    in_words = "least expected cost"
    key = "calibration"
    reads = "probabilities"

    def __init__(self, costs: Costs, calibration: Calibration) -> None:
        self.calibration = calibration
        self._costs = costs
        self._expectations: dict[str, Expectations] = {}

    @classmethod
    def fit(cls, validation: Messages, weights: TrafficWeights) -> Self:
        """One calibration serves every scenario and r."""
        return cls(validation.costs, calibrate(validation, weights))

    @property
    def classes(self) -> Sequence[str]:
        """Those of the calibration."""
        return self.calibration.classes

    def decide(self, predicted: Predicted) -> Decider:
        """The columns may come in any order."""
        probabilities = predicted.rows.probabilities
        assert probabilities is not None
        if odd := set(probabilities.classes) ^ set(self.classes):
            raise InputError(f"the policy was tuned on other classes: they differ in {quoted(sorted(odd))}")
        table = probabilities.in_order(self.classes)  # so that ties and rounding fall as they did in tuning

        @cache
        def best_answers(scenario: str) -> BestAnswers:
            if scenario not in self._expectations:
                self._expectations[scenario] = Expectations(self._costs, scenario, self.classes, self.calibration)
            return self._expectations[scenario].best_answers(table)

        def at(point: Point) -> Decided:
            return Decided(best_answers(point.scenario).at(point.r).on(predicted.costs.axes))

        return at

    def store(self) -> Any:
        """The calibration's fields."""
        return asdict(self.calibration)

    @classmethod
    def restore(cls, costs: Costs, stored: Any) -> Self:
        """Every name must be the table's, and every weight finite."""

        def by_truth(key: str) -> dict[str, float]:
            names = [costs.naming.require(name, "the truth") for name in stored[key]]
            return dict(zip(names, finite_numbers(stored[key].values()), strict=True))

        calibration = Calibration(
            classes=costs.naming.classes(stored["classes"]),
            powers=finite_numbers(stored["powers"], 2),
            outside=finite_numbers(stored["outside"], 4),
            outside_shares=by_truth("outside_shares"),
            weights=by_truth("weights"),
        )
        return cls(costs, calibration)
