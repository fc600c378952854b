"""From a classifier's probabilities to the chances of each truth.

Among the intents, chance ∝ p^a × (p of the intent's whole team)^b: temperature scaling, plus the
fact that mistakes stay within a team more often than a classifier expects. Truths that have no
column, out-of-scope ones above all, get their chance from a logistic model of how unsure it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from costspec.costs.arrays import Floats, Ints
from costspec.costs.compiled import Costs
from costspec.errors import InputError
from costspec.evaluation.counts import Mix
from costspec.evaluation.messages import Messages

_FLOOR = 1e-9
_MOST_CELLS = 4_000_000
# What holds without evidence: the probabilities are right as they are.
_PLAIN_POWERS = (1.0, 0.0)
_PLAIN_OUTSIDE = (0.0, 0.0, 0.0, 1.0)


class Columns:
    """How a classifier's columns lie among the spec's truths."""

    def __init__(self, costs: Costs, classes: Sequence[str]) -> None:
        decisions = np.array([costs.naming.decisions[name] for name in classes])
        is_intent = decisions != costs.handoff
        if not is_intent.any():
            raise InputError("no class is an intent of the spec")
        self.intents: Ints = decisions[is_intent]
        self.others = np.flatnonzero(~is_intent)
        self._inside = np.flatnonzero(is_intent) if len(self.others) else slice(None)
        _, self._team = np.unique(costs.teams[self.intents], return_inverse=True)
        self._members = np.equal.outer(self._team, np.arange(self._team.max() + 1)).astype(np.float32)

    def inside(self, probabilities: Floats) -> Floats:
        return np.maximum(probabilities[:, self._inside], _FLOOR, dtype=np.float32)

    def team_logs(self, inside: Floats) -> Floats:
        return np.log(inside @ self._members) @ self._members.T

    def unsureness(self, probabilities: Floats, inside: Floats, logs: Floats) -> Floats:
        own = np.zeros(len(inside))
        if len(self.others):
            own = np.log(np.maximum(probabilities[:, self.others].sum(axis=1), _FLOOR) / inside.sum(axis=1))
        entropy = -np.einsum("ij,ij->i", inside, logs)
        return np.column_stack([np.ones(len(inside)), logs.max(axis=1), entropy, own])


@dataclass(frozen=True, kw_only=True)
class Calibration:
    classes: tuple[str, ...]
    powers: tuple[float, ...] = _PLAIN_POWERS
    outside: tuple[float, ...] = _PLAIN_OUTSIDE
    # How the chance of "none of the columns" divides among truths.
    outside_shares: dict[str, float]
    # Traffic's weight on one message of each truth, where that is not 1.
    weights: dict[str, float]

    def chances(self, columns: Columns, probabilities: Floats) -> tuple[Floats, Floats | None]:
        """In proportion, row by row: the chance of each intent, and of all other truths together."""
        inside = columns.inside(probabilities)
        logs = np.log(inside)
        scores = columns.team_logs(inside)
        scores *= self.powers[1]
        scores += self.powers[0] * logs
        if sum(map(abs, self.powers)) > 3:  # otherwise the floor keeps exp within float32
            scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(scores, out=scores)
        if not self.outside_shares:
            return chances, None
        odds = np.exp(np.clip(columns.unsureness(probabilities, inside, logs) @ self.outside, -40, 40))
        return chances, odds * chances.sum(axis=1)


def _fit(features: Floats, chosen: Ints, count: Floats, prior: Sequence[float], strength: Floats) -> tuple[float, ...]:
    """Softmax regression by Newton's method, pulled towards `prior`. `features` is rows × options × weights."""
    rows, weights = np.arange(len(chosen)), np.array(prior)

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        scores -= scores.max(axis=1, keepdims=True)
        logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return strength @ (weights - prior) ** 2 / 2 - count @ logs[rows, chosen], np.exp(logs)

    loss, chances = evaluate(weights)
    flat = features.reshape(-1, len(weights))
    for _ in range(50):
        means = (chances[:, None, :] @ features)[:, 0]
        gradient = count @ (means - features[rows, chosen]) + strength * (weights - prior)
        curvature = (flat.T * (chances * count[:, None]).ravel()) @ flat - (means.T * count) @ means
        step = np.linalg.lstsq(curvature + np.diag(strength), gradient)[0]
        while (trial := evaluate(weights - step))[0] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        weights, (loss, chances) = weights - step, trial
        if np.abs(step).max() < 1e-6:
            break
    return tuple(np.round(weights, 6).tolist())


def calibrate(messages: Messages, mix: Mix) -> Calibration:
    assert messages.rows.probabilities is not None
    costs, (probabilities, classes) = messages.costs, messages.rows.probabilities
    columns = Columns(costs, classes)
    count = messages.rows.each_count().astype(np.float64)
    column_of = np.full(len(costs.truths), -1)
    column_of[columns.intents] = np.arange(len(columns.intents))
    totals = np.bincount(messages.truth, count, len(costs.truths)) * (column_of < 0)
    shares = {costs.truths[truth]: float(totals[truth] / totals.sum()) for truth in np.flatnonzero(totals)}
    rows = np.arange(len(count))
    if len(rows) * len(classes) > _MOST_CELLS:  # six weights need no more
        rows = np.random.default_rng(0).choice(rows, max(_MOST_CELLS // len(classes), 1), replace=False)
    probabilities, count, column = probabilities[rows], count[rows], column_of[messages.truth[rows]]
    inside, known = columns.inside(probabilities), column >= 0
    logs = np.log(inside)
    features = np.stack([logs[known], columns.team_logs(inside)[known]], axis=-1, dtype=np.float64)
    outside: tuple[float, ...] = _PLAIN_OUTSIDE
    if shares:
        unsure = columns.unsureness(probabilities, inside, logs)
        options = np.stack([np.zeros_like(unsure), unsure], axis=1)
        outside = _fit(options, (~known).astype(np.intp), count, outside, np.array([0.01, 1, 1, 1]))
    else:
        shares = {classes[column]: 1 / len(columns.others) for column in columns.others}
    weights = mix.by_truth.floats()
    weights = weights / weights[mix.strata.argmin()]
    return Calibration(
        classes=classes,
        powers=_fit(features, column[known], count[known], _PLAIN_POWERS, np.ones(2)),
        outside=outside,
        outside_shares=shares,
        weights={name: weight for name, weight in zip(costs.truths, weights.tolist(), strict=True) if weight != 1},
    )
