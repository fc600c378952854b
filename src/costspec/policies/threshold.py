"""Answer where the confidence reaches the threshold that was cheapest on validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self

from costspec.costs.compiled import Costs
from costspec.costs.exact import Point
from costspec.data.messages import Messages, Predicted
from costspec.evaluation.steps import ANSWER_ALL, ANSWER_NONE, Step, step_at
from costspec.evaluation.sweep import Sweep
from costspec.evaluation.system import Decided, Decider
from costspec.evaluation.traffic import TrafficWeights
from costspec.policies.method import Method, finite_numbers


@dataclass(frozen=True)
class CheapestThreshold(Method):
    """A threshold for each scenario, as a step function of r."""

    name = "threshold"
    in_words = "the cheapest threshold"
    key = "thresholds"
    reads = "confidence"

    by_scenario: Mapping[str, Sequence[Step]]

    @classmethod
    def fit(cls, validation: Messages, weights: TrafficWeights) -> Self:
        """Exactly, over every distinct confidence."""
        sweep = Sweep(validation, weights)
        return cls({scenario: [step for step, _ in sweep.steps(scenario)] for scenario in validation.costs.scenarios})

    def decide(self, predicted: Predicted) -> Decider:
        """The system's own answer, or the hand-off."""

        def at(point: Point) -> Decided:
            step = step_at(self.by_scenario[point.scenario], point.r)
            return Decided(predicted.at(step.bar), step, never_answers=step.answers == "none")

        return at

    def steps(self, scenario: str) -> Sequence[Step]:
        """From r = 0 on."""
        return self.by_scenario[scenario]

    def store(self) -> Any:
        """Each r as an exact fraction."""
        return {
            scenario: [{"from_r": str(s.start), "answers": s.answers, "threshold": s.confidence} for s in steps]
            for scenario, steps in self.by_scenario.items()
        }

    @classmethod
    def restore(cls, costs: Costs, stored: Any) -> Self:
        """Every scenario must have steps that rise from r = 0."""
        return cls({scenario: _restore_steps(stored[scenario]) for scenario in costs.scenarios})


def _restore_steps(stored: Sequence[Mapping[str, Any]]) -> list[Step]:
    steps = []
    for step in stored:
        cut: float | None
        if step["answers"] == "some":
            (cut,) = finite_numbers([step["threshold"]])
        else:
            cut = {"all": ANSWER_ALL, "none": ANSWER_NONE}[step["answers"]]
        steps.append(Step(Fraction(step["from_r"]), cut))
    if steps[0].start != 0 or any(before.start >= after.start for before, after in pairwise(steps)):
        raise ValueError(stored)
    return steps
