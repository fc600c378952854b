"""A scorer for scikit-learn's `cross_val_score` and `GridSearchCV`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from costspec.api.scoring import score
from costspec.costs.compiled import Costs
from costspec.costs.exact import Real, exact

__all__ = ["scorer"]


@dataclass(frozen=True)
class _Scorer:
    costs: Costs
    scenario: str
    r: Fraction
    threshold: float | None
    classes: Sequence[str] | None

    def __call__(self, estimator: Any, messages: Any, truth: Any) -> float:
        if self.threshold is None:
            prediction, confidence = estimator.predict(messages), None
        else:
            probabilities = estimator.predict_proba(messages)
            prediction = np.asarray(estimator.classes_)[probabilities.argmax(axis=1)]
            confidence = probabilities.max(axis=1)
        found = score(
            self.costs, truth, prediction, confidence=confidence, threshold=self.threshold, classes=self.classes
        )
        return -found.cost(self.scenario, self.r)


def scorer(
    costs: Costs,
    scenario: str | None = None,
    r: Real = 1,
    *,
    threshold: float | None = None,
    classes: Iterable[object] | None = None,
) -> _Scorer:
    """Minus the cost per message, since scikit-learn maximises.

    With `threshold`, the estimator hands off where its highest probability is below it.
    """
    names = None if classes is None else costs.naming.classes(classes)
    return _Scorer(costs, costs.scenario(scenario), exact(r), threshold, names)
