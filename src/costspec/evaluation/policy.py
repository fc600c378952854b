"""What `tune` chose, ready to decide new messages. Needs NumPy alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from costspec.costs.arrays import Ints
from costspec.costs.compiled import Costs
from costspec.costs.exact import Real, exact
from costspec.data.precision import reaches
from costspec.data.rows import Rows
from costspec.errors import InputError
from costspec.evaluation.calibration import Calibration
from costspec.evaluation.expected import Adviser
from costspec.evaluation.messages import Messages, checked_confidence, require_same_scale, resolve_decisions
from costspec.evaluation.steps import Step, step_at
from costspec.language.words import quoted
from costspec.sources.arguments import read_arguments
from costspec.sources.class_scores import read_class_scores
from costspec.sources.probabilities import as_probabilities

THRESHOLD, EXPECTED_COST = "threshold", "expected-cost"


def _place(row: int) -> str:
    return f"message {row + 1:,}"


def _each_r(r: Real | Iterable[Real], decide: Callable[[Fraction], Ints]) -> Ints:
    if isinstance(r, Iterable) and not isinstance(r, str):
        if not (decided := [decide(exact(value)) for value in r]):
            raise InputError("give at least one value of r")
        return np.stack(decided)
    return decide(exact(r))


def _named(costs: Costs, decisions: Ints, single: bool, indices: bool) -> Any:
    found = decisions if indices else np.array([*costs.decisions, None], object)[decisions]
    return found[..., 0][()] if single else found


def least_cost(
    costs: Costs,
    scenario: str | None,
    r: Real | Iterable[Real],
    *,
    probabilities: Any,
    classes: Iterable[object] | None = None,
    indices: bool = False,
) -> Any:
    """The decisions of least expected cost, for probabilities that are calibrated already.

    Returns what `Policy.decide` does.
    """
    scores = read_class_scores(probabilities)
    names = scores.classes(costs.naming, None if classes is None else costs.naming.classes(classes))
    single, table = scores.single, as_probabilities(scores.table, names, "probabilities", _place).table
    advice = Adviser(costs, costs.scenario(scenario), names, None).advise(table)
    return _named(costs, _each_r(r, advice.at), single, indices)


class Policy:
    def __init__(
        self,
        costs: Costs,
        steps: Mapping[str, Sequence[Step]],
        calibration: Calibration | None = None,
        method: str = THRESHOLD,
        scores: str = "probabilities",
    ) -> None:
        self.costs, self.steps, self.calibration, self.method, self.scores = (costs, steps, calibration, method, scores)
        self.decisions = costs.decisions
        self._advisers: dict[tuple[str, tuple[str, ...]], Adviser] = {}

    @property
    def fingerprint(self) -> str:
        return self.costs.fingerprint

    def step(self, scenario: str | None, r: Real) -> Step:
        """The threshold for a scenario and r: see its `answers` and `threshold`."""
        return step_at(self.steps[self.costs.scenario(scenario)], exact(r))

    def _adviser(self, scenario: str, classes: Sequence[str]) -> Adviser:
        key = scenario, tuple(classes)
        if key not in self._advisers:
            if self.calibration is None:
                raise InputError("this policy was tuned without probabilities, so it has only thresholds")
            if odd := {*classes} ^ {*self.calibration.classes}:
                raise InputError(f"the policy was tuned on other classes: they differ in {quoted(sorted(odd))}")
            self._advisers[key] = Adviser(self.costs, scenario, classes, self.calibration)
        return self._advisers[key]

    def decider(self, messages: Messages, method: str) -> Callable[[str, Fraction], tuple[Ints, float | None]]:
        """The decisions for these messages, with the threshold if there is one."""
        if method == THRESHOLD:
            cuts = [step.bar for steps in self.steps.values() for step in steps]
            require_same_scale(np.array(cuts), messages.rows)
            return lambda scenario, r: (messages.at(self.step(scenario, r).bar), self.step(scenario, r).threshold)
        # The policy's own table has the same content, but its names may be in another order.
        index = np.array([messages.costs.naming.decisions[name] for name in self.decisions])
        table = messages.rows.probabilities
        assert table is not None
        advice = cache(lambda scenario: self._adviser(scenario, table.classes).advise(table.table))
        return lambda scenario, r: (index[advice(scenario).at(r)], None)

    def decide(
        self,
        scenario: str | None = None,
        r: Real | Iterable[Real] = 1,
        *,
        prediction: Any = None,
        confidence: Any = None,
        probabilities: Any = None,
        classes: Iterable[object] | None = None,
        method: str | None = None,
        indices: bool = False,
    ) -> Any:
        """One name for one message, or an array of names; the hand-off is among them.

        Give `prediction` and `confidence`, or `probabilities`. With several values of r there is a row
        for each. With `indices`, the result indexes `decisions`.
        """
        scenario = self.costs.scenario(scenario)
        names: Sequence[str] | None = None if classes is None else self.costs.naming.classes(classes)
        if method not in (None, THRESHOLD, EXPECTED_COST):
            raise InputError(f"method must be {THRESHOLD} or {EXPECTED_COST}")
        rows, single = read_arguments(
            self.costs.naming,
            {"prediction": prediction, "confidence": confidence},
            probabilities=probabilities,
            scores=self.scores,
            classes=names,
            usual_classes=self.calibration.classes if self.calibration else None,
        )
        if rows.probabilities is None and method == EXPECTED_COST:
            raise InputError("give probabilities")
        if rows.probabilities is None or (method or self.method) == THRESHOLD:
            return self._by_threshold(scenario, r, rows, rows.numbering, single, indices)
        advice = self._adviser(scenario, rows.probabilities.classes).advise(rows.probabilities.table)
        return _named(self.costs, _each_r(r, advice.at), single, indices)

    def _by_threshold(
        self,
        scenario: str,
        r: Real | Iterable[Real],
        rows: Rows,
        classes: Sequence[str] | None,
        single: bool,
        indices: bool,
    ) -> Any:
        decision, unknown, empty = resolve_decisions(self.costs, rows, classes)
        confidence = checked_confidence(rows, decision != self.costs.handoff)
        decisions = _each_r(
            r, lambda at: np.where(reaches(confidence, self.step(scenario, at).bar), decision, self.costs.handoff)
        )
        if indices or not (unknown or empty):
            return _named(self.costs, decisions, single, indices)
        # The spec counts these as wrong answers, so they are passed on as they came.
        given = np.array(rows.names["prediction"].tolist(), object)
        found = np.where(decisions == self.costs.invented, given, _named(self.costs, decisions, False, False))
        return found[..., 0][()] if single else found
