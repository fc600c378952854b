"""Fitting every method on validation data, and recommending one."""

from functools import cached_property
from math import exp, log

from costspec.data.messages import Messages
from costspec.evaluation.selection import Selection
from costspec.evaluation.system import AdaptiveSystem, Description
from costspec.evaluation.traffic import TrafficWeights
from costspec.policies.fitted import METHODS, FittedMethods
from costspec.policies.folds import Folds
from costspec.policies.method import Method
from costspec.policies.scale import Scale

_TINY = 1e-12  # so that a cost of 0 has a logarithm


class Tuning:
    """`fitted` is the policy. Cross-validation runs only where there is a choice to make, or a cost to report."""

    def __init__(self, validation: Messages, scores: str) -> None:
        self.validation = validation
        self.weights = TrafficWeights(validation.truths, validation.rows.count, validation.rows.origin)
        self._cross_validated: dict[str, AdaptiveSystem] = {}
        methods = [method.fit(validation, self.weights) for method in METHODS if method.can_use(validation.rows)]
        baseline, *others = methods
        # By name: the geometric mean, over the spec's scenarios and r, of its cost over the baseline's.
        self.relative_costs = {baseline.name: 1.0}
        for method in others:
            self.relative_costs[method.name] = self._typical_cost(method) / self._typical_cost(baseline)
        predicted = validation.predicted
        self.fitted = FittedMethods(
            costs=validation.costs,
            methods={method.name: method for method in methods},
            recommended=min(methods, key=lambda method: self.relative_costs[method.name]),
            scores=scores,
            scale=Scale.of(predicted.confidence[predicted.decisions.answered]),
            given_classes=validation.rows.given_classes,
        )

    @cached_property
    def _folds(self) -> Folds:
        return Folds(self.validation)

    def cross_validated(self, method: Method) -> AdaptiveSystem:
        """What this kind of method does on messages that it was not fitted on."""
        if method.name not in self._cross_validated:
            decide = self._folds.decide(type(method))
            system = AdaptiveSystem.of(Description(name=method.name), self._folds.messages, decide)
            self._cross_validated[method.name] = system
        return self._cross_validated[method.name]

    def _typical_cost(self, method: Method) -> float:
        system = self.cross_validated(method)
        points = Selection.of(self.validation.costs).points
        return exp(sum(log(system.at(point).tally.cost(point) + _TINY) for point in points) / len(points))
