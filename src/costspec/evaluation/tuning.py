"""Choosing a policy on validation data, and saying what to expect of it on other data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import cache, cached_property
from math import log

import numpy as np

from costspec.costs.arrays import Floats, Ints
from costspec.costs.exact import to_float
from costspec.evaluation.calibration import calibrate
from costspec.evaluation.counts import Mix
from costspec.evaluation.expected import Advice, Adviser
from costspec.evaluation.folds import Folds
from costspec.evaluation.intervals import Estimate
from costspec.evaluation.messages import Messages, require_same_scale
from costspec.evaluation.policy import EXPECTED_COST, THRESHOLD, Policy
from costspec.evaluation.score import About, Adaptive, Score, without_threshold
from costspec.evaluation.steps import Step
from costspec.evaluation.sweep import Sweep, distinct_finite
from costspec.evaluation.view import View


@dataclass(frozen=True, kw_only=True)
class Choice:
    scenario: str
    r: Fraction
    method: str
    answers: str
    threshold: float | None
    band: tuple[float, float] | None
    # On the rows that it was chosen on, so too low.
    validation_cost: float
    # On the test rows, or cross-validated: the cost to expect.
    expected: Estimate
    outcome: Score


@dataclass(frozen=True, kw_only=True)
class Given:
    """What a threshold that the user named implies, in one scenario."""

    scenario: str
    threshold: float | None
    cheapest_from: Fraction | None
    cheapest_to: Fraction | None
    # By r: its cost on validation, and how far that is above the best.
    costs: dict[Fraction, tuple[float, float]]
    test_costs: dict[Fraction, float]


class Tuning:
    def __init__(
        self, view: View, validation: Messages, test: Messages | None = None, scores: str = "probabilities"
    ) -> None:
        self.view, self.validation, self._scores = view, validation, scores
        self.test_repeats_validation = test is not None and _same_rows(validation, test)
        self.test = None if self.test_repeats_validation else test
        if test:
            require_same_scale(validation.confidence(), test.rows)
        self._mix = Mix(view.costs, validation.truth, validation.count, validation.rows.origin)
        self.sweep = Sweep(validation, self._mix)
        self.methods = [THRESHOLD] + [EXPECTED_COST] * (validation.rows.probabilities is not None)

    @cached_property
    def policy(self) -> Policy:
        costs = self.view.costs
        steps = {scenario: [step for step, _ in self.sweep.steps(scenario)] for scenario in costs.scenarios}
        if EXPECTED_COST not in self.methods:
            return Policy(costs, steps)
        method = EXPECTED_COST if self.advantage < 1 else THRESHOLD
        return Policy(costs, steps, calibrate(self.validation, self._mix), method, self._scores)

    @cached_property
    def advantage(self) -> float:
        """Cross-validated cost of expected-cost decisions over the threshold's: the geometric mean."""
        cells = list(View.of(self.view.costs).cells)
        tiny = 1e-12
        logs = [
            [log(self._cross_validated[m].cost(*cell) + tiny) for cell in cells] for m in (EXPECTED_COST, THRESHOLD)
        ]
        return float(np.exp(np.mean(logs[0]) - np.mean(logs[1])))

    @cached_property
    def _cross_validated(self) -> dict[str, Adaptive]:
        folds = Folds(self.validation)
        deciders = {THRESHOLD: folds.best_threshold(self.view.costs.scenarios)}
        if EXPECTED_COST in self.methods:
            deciders[EXPECTED_COST] = _held_out_advice(folds)
        return {
            method: without_threshold(folds.messages, decide, About(name=method)) for method, decide in deciders.items()
        }

    def _applied(self, messages: Messages, method: str) -> Adaptive:
        return Adaptive(messages, self.policy.decider(messages, method), About(name=method))

    @cached_property
    def choices(self) -> list[Choice]:
        found = [choice for method in self.methods for choice in self._choices(method)]
        order = {cell: position for position, cell in enumerate(self.view.cells)}
        return sorted(found, key=lambda choice: order[choice.scenario, choice.r])

    def _choices(self, method: str) -> Iterator[Choice]:
        seen = self._applied(self.validation, method)
        unseen = self._applied(self.test, method) if self.test else self._cross_validated[method]
        for scenario in self.view.scenarios:
            steps = [(r, self.policy.step(scenario, r)) for r in self.view.r]
            bands = self.sweep.bands(scenario, steps) if method == THRESHOLD else [None] * len(steps)
            for (r, step), band in zip(steps, bands, strict=True):
                outcome = unseen.at(scenario, r)
                answers, threshold, cost = step.answers, step.threshold, self._best(scenario, r)
                if method == EXPECTED_COST:
                    own = seen.at(scenario, r)
                    answers = "all" if not own.handed else "none" if own.handed == own.messages else "some"
                    threshold, cost = None, own.line(scenario).at(r)
                yield Choice(
                    scenario=scenario,
                    r=r,
                    method=method,
                    answers=answers,
                    threshold=threshold,
                    band=band,
                    validation_cost=to_float(cost),
                    expected=outcome.estimate(scenario, r),
                    outcome=outcome,
                )

    def spans(self, scenario: str) -> list[tuple[Step, Fraction | None]]:
        """Each step, with the r at which it ends."""
        steps = self.policy.steps[scenario]
        return list(zip(steps, [*(step.start for step in steps[1:]), None], strict=True))

    def _best(self, scenario: str, r: Fraction) -> Fraction:
        return min(line.at(r) for _, line in self.sweep.steps(scenario))

    def given(self, threshold: float | None) -> list[Given]:
        """For which r a threshold is the cheapest. None hands everything off."""
        bar = np.inf if threshold is None else threshold
        tested = self.test and Score(self.test, self.test.at(bar), About(name="given"))
        found = []
        for scenario in self.view.scenarios:
            line, steps = self.sweep.line(scenario, bar), self.sweep.steps(scenario)
            ends = [end for _, end in self.spans(scenario)]
            spans = [(step.start, end) for (step, best), end in zip(steps, ends, strict=True) if best == line]
            spans += [
                (step.start, step.start) for step, best in steps[1:] if best.at(step.start) == line.at(step.start)
            ]
            start, end = spans[0] if spans else (None, None)
            found.append(
                Given(
                    scenario=scenario,
                    threshold=threshold,
                    cheapest_from=start,
                    cheapest_to=end,
                    costs={
                        r: (to_float(line.at(r)), to_float(line.at(r) - self._best(scenario, r))) for r in self.view.r
                    },
                    test_costs={r: tested.cost(scenario, r) for r in self.view.r} if tested else {},
                )
            )
        return found

    @cached_property
    def _confidences(self) -> Floats:
        return distinct_finite([messages.confidence() for messages in (self.validation, self.test) if messages])

    def printable(self, threshold: float) -> str:
        """The shortest decimal, of three places or more, that decides every row as `threshold` does."""
        own = float(self.validation.confidence().dtype.type(threshold))
        below = int(np.searchsorted(self._confidences, own))
        written = Decimal(repr(threshold))
        for places in range(3, -int(written.as_tuple().exponent)):
            shorter = written.quantize(Decimal(10) ** -places, ROUND_FLOOR, Context(prec=400))
            if not below or self.validation.confidence().dtype.type(shorter) > self._confidences[below - 1]:
                return f"{shorter:f}"
        return f"{written:f}"


def _held_out_advice(folds: Folds) -> Callable[[str, Fraction], Ints]:
    messages, table = folds.messages, folds.messages.rows.probabilities
    assert table is not None
    fitted = [(calibrate(chosen_on, folds.mix), held_out) for chosen_on, held_out in folds.splits()]

    @cache
    def advice(scenario: str) -> list[Advice]:
        return [Adviser(messages.costs, scenario, table.classes, c).advise(table.table[rows]) for c, rows in fitted]

    def decide(scenario: str, r: Fraction) -> Ints:
        decisions = np.empty_like(messages.decision)
        for (_, held_out), part in zip(fitted, advice(scenario), strict=True):
            decisions[held_out] = part.at(r)
        return decisions

    return decide


def _same_rows(a: Messages, b: Messages) -> bool:
    return len(a.truth) == len(b.truth) and all(
        np.array_equal(np.sort(mine), np.sort(theirs), equal_nan=True)
        for mine, theirs in ((a.confidence(), b.confidence()), (a.truth, b.truth), (a.decision, b.decision))
    )
