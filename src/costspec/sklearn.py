"""A scorer for scikit-learn's `cross_val_score` and `GridSearchCV`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from costspec.api.arguments import Classes, class_names, read_threshold
from costspec.api.score import score
from costspec.costs.compiled import Costs
from costspec.costs.exact import Point, Real
from costspec.errors import InputError
from costspec.language.names import as_name
from costspec.sources.probabilities import merged

__all__ = ["Scorer", "scorer"]


@dataclass(frozen=True)
class Scorer:
    """What `scorer` returns: give it as `scoring=`."""

    costs: Costs
    point: Point
    threshold: float | None
    classes: Sequence[str] | None

    def __call__(self, estimator: Any, messages: Any, truth: Any) -> float:
        """Minus the estimator's cost per message."""
        confidence = None
        if self.threshold is None:
            prediction = estimator.predict(messages)
        elif not hasattr(estimator, "predict_proba"):
            raise InputError("a threshold needs predict_proba; wrap the estimator in CalibratedClassifierCV")
        else:
            probabilities = estimator.predict_proba(messages)
            classes = np.asarray(estimator.classes_)
            if rename := self.costs.naming.renaming(self.classes):
                probabilities, firsts = merged(probabilities, [rename(as_name(name) or "") for name in classes])
                classes = classes[firsts]
            prediction = classes[probabilities.argmax(axis=1)]
            confidence = probabilities.max(axis=1)
        scored = score(
            self.costs, truth, prediction, confidence=confidence, threshold=self.threshold, classes=self.classes
        )
        return -scored.cost(*self.point)


def scorer(
    costs: Costs,
    scenario: str | None = None,
    r: Real | None = None,
    *,
    threshold: Real | None = None,
    classes: Classes = None,
) -> Scorer:
    """Minus the cost per message, since scikit-learn maximises.

    With `threshold`, the estimator hands off where its highest probability is below it.
    """
    # Checked here, since a search turns a scorer's error into NaN.
    names = class_names(costs, classes)
    return Scorer(costs, costs.point(scenario, r), None if threshold is None else read_threshold(threshold), names)
