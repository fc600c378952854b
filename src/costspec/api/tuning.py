"""`tune`."""

from typing import Any

from costspec.api.display import Shown
from costspec.api.entries import read_threshold
from costspec.api.policies import Policy
from costspec.api.scoring import Classes, class_names
from costspec.costs.compiled import Costs
from costspec.errors import InputError
from costspec.evaluation.messages import resolve
from costspec.evaluation.tuning import Choice, Given, Tuning
from costspec.evaluation.view import View
from costspec.render import tuning as render
from costspec.render.blocks import Block
from costspec.sources.arguments import read_arguments
from costspec.sources.parts import Request
from costspec.sources.predictions import Predictions


class TunedPolicy(Shown, Policy):
    """A policy that also knows what to expect of itself."""

    def __init__(self, tuning: Tuning) -> None:
        chosen = tuning.policy
        super().__init__(chosen.costs, chosen.steps, chosen.calibration, chosen.method, chosen.scores)
        self._tuning = tuning

    def __reduce__(self) -> tuple[Any, ...]:
        """It crosses to another process as a plain policy, without the rows that it was tuned on."""
        return Policy, (self.costs, self.steps, self.calibration, self.method, self.scores)

    @property
    def results(self) -> list[Choice]:
        """Each method's choice for each scenario and r, with its cross-validated cost."""
        return self._tuning.choices

    def blocks(self) -> list[Block]:
        return render.page(self._tuning)

    def to_dict(self) -> dict[str, Any]:
        return render.to_data(self._tuning)


def tune(
    costs: Costs,
    truth: Any,
    prediction: Any = None,
    *,
    confidence: Any = None,
    probabilities: Any = None,
    classes: Classes = None,
    scores: str = "probabilities",
    count: Any = None,
) -> TunedPolicy:
    """Choose a policy on validation data: `prediction` with `confidence`, or `probabilities` with `classes`."""
    names = class_names(costs, classes)
    columns = {"truth": truth, "prediction": prediction, "confidence": confidence, "count": count}
    rows, _ = read_arguments(costs.naming, columns, probabilities=probabilities, scores=scores, classes=names)
    return TunedPolicy(Tuning(View.of(costs), resolve(costs, rows, names), scores=scores))


def tuning_of(view: View, validation: Predictions, test: Predictions | None) -> Tuning:
    sources = [source for source in (validation, test) if source]
    scores = all(source.has_probabilities for source in sources)
    found = [resolve(view.costs, s.rows(Request(True, scores)), s.reading.classes) for s in sources]
    if validation.has_probabilities and not scores and found[0].rows.probabilities is not None:
        raise InputError(
            f"{sources[1].name} has no column per class, as {validation.name} has; give both the same form"
        )
    return Tuning(view, found[0], found[1] if test else None, validation.reading.scores)


def given_choice(tuning: Tuning, threshold: str | None, accuracy: str | None) -> tuple[list[Given], str]:
    """What the user's own threshold, or their target accuracy, implies; and where the threshold came from."""
    if accuracy is None:
        return [] if threshold is None else tuning.given(read_threshold(threshold)), ""
    share = read_threshold(accuracy, "accuracy")
    if not 0 < share <= 1:
        raise InputError("the accuracy is a share above 0 and at most 1, such as 0.95 or 95%")
    found = tuning.sweep.lowest_with_accuracy(share)
    which = "No threshold gets" if found is None else f"{tuning.printable(found)} is the lowest threshold that gets"
    return tuning.given(found), f"{which} {share:.1%} of its answers right on validation."
