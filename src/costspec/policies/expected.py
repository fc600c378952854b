"""Take the decision of least expected cost, on calibrated probabilities.

Where every wrong answer scales with r, the best answer is the same at every r, and each message has
one r from which it is handed off. One matrix product then serves every r. With fixed costs the best
answer changes too, so each r is worked out by itself.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from costspec.costs.arrays import Floats, Ints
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
# Above any cost in a valid table. Infinity in its place would give NaN at a probability of 0.
_HIGHEST = 1e305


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
        cells = Cells(truths[:, None], intents)
        handoff_cost = costs.handoff_costs(truths).floats()
        table = self._by_chance(names, np.column_stack([costs.severities.of(scenario, cells).floats(), handoff_cost]))
        # What an answer's fixed cost exceeds the hand-off by, so that two equal costs give exactly 0.
        self._excess = None
        if costs.spec.fixed and (fixed := costs.fixed(cells).floats()).any():
            self._excess = self._by_chance(names, fixed - handoff_cost[:, None])
        elif calibration is not None:
            fits_float32 = (table == 0) | ((table > 1e-8) & (table < 1e8))
            if fits_float32.all():
                table = table.astype(np.float32)
        self._severity = np.ascontiguousarray(table[:, :-1])
        self._handoff_cost = table[:, -1].copy()

    def _by_chance(self, names: Sequence[str], table: Floats) -> Floats:
        """From a row for each of these truths, to one for each chance that the calibration gives."""
        calibration = self._calibration
        if calibration is None:
            return table
        table = table * np.array([calibration.weights.get(name, 1) for name in names])[:, None]
        # The truths that have no column become one last row.
        intents = len(self._columns.intents)
        outside = np.array(list(calibration.outside_shares.values())) @ table[intents:]
        return np.vstack([table[:intents], outside])

    def _expected(self, probabilities: Floats, *tables: Floats) -> Iterator[tuple[slice, Sequence[Floats]]]:
        """A few messages at a time: their rows, and what they expect of each table, in proportion."""
        step = max(_BLOCK // probabilities.shape[1], _FEWEST_ROWS)
        for start in range(0, len(probabilities), step):
            rows = slice(start, start + step)
            block = for_arithmetic(probabilities[rows])
            if self._calibration is None:
                yield rows, [block @ table for table in tables]
                continue
            chances, outside = self._calibration.chances(self._columns, block)
            expected = [chances @ table[:-1] for table in tables]
            if outside is not None:
                expected = [
                    inside + np.multiply.outer(outside, table[-1])
                    for inside, table in zip(expected, tables, strict=True)
                ]
            yield rows, expected

    def _answers(self, columns: Ints) -> Decisions:
        intents = self._columns.intents
        return Decisions(intents.axes, intents.codes.astype(np.int16)[columns])  # small, since each r copies it

    def decider(self, probabilities: Floats) -> Callable[[Fraction], Decisions]:
        """The decisions at any r. Equal costs go to handing off, and else to the earlier column."""
        if self._excess is None:
            return self._best_answers(probabilities).at
        return partial(self._with_fixed_costs, probabilities, self._excess)

    def _best_answers(self, probabilities: Floats) -> BestAnswers:
        best = np.empty(len(probabilities), np.intp)
        least_severity, handoff_cost = np.empty((2, len(probabilities)))
        for rows, (severity, of_handoff) in self._expected(probabilities, self._severity, self._handoff_cost):
            handoff_cost[rows] = of_handoff
            best[rows] = severity.argmin(axis=1)
            least_severity[rows] = severity[np.arange(len(severity)), best[rows]]
        return BestAnswers(self._answers(best), least_severity, handoff_cost)

    def _with_fixed_costs(self, probabilities: Floats, fixed_excess: Floats, r: Fraction) -> Decisions:
        best = np.empty(len(probabilities), np.intp)
        beats_handoff = np.empty(len(probabilities), np.bool_)
        table = fixed_excess + np.minimum(self._severity, _HIGHEST / max(to_float(r), 1)) * to_float(r)
        for rows, (excess,) in self._expected(probabilities, table):
            best[rows] = excess.argmin(axis=1)
            beats_handoff[rows] = excess[np.arange(len(excess)), best[rows]] < 0
        return self._answers(best).handed_off_unless(beats_handoff)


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
        def decider(scenario: str) -> Callable[[Fraction], Decisions]:
            if scenario not in self._expectations:
                self._expectations[scenario] = Expectations(self._costs, scenario, self.classes, self.calibration)
            return self._expectations[scenario].decider(table)

        def at(point: Point) -> Decided:
            return Decided(decider(point.scenario)(point.r).on(predicted.costs.axes))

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
