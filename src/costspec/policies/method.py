"""What every way to decide can do: fit, decide and store."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any, ClassVar, Literal, Self

from costspec.costs.compiled import Costs
from costspec.data.messages import Messages, Predicted
from costspec.data.rows import Rows
from costspec.evaluation.steps import Step
from costspec.evaluation.system import Decider
from costspec.evaluation.traffic import TrafficWeights


class Method(ABC):
    """A fitted way to decide. Scoring, cross-validation and production all go through its `decide`."""

    # What users call it, how a sentence names it, and the key of the policy file that holds it.
    name: ClassVar[str]
    in_words: ClassVar[str]
    key: ClassVar[str]
    reads: ClassVar[Literal["confidence", "probabilities"]]

    @classmethod
    def can_use(cls, rows: Rows) -> bool:
        """Whether these rows hold what it reads. Probabilities always come with a confidence."""
        return cls.reads == "confidence" or rows.probabilities is not None

    @classmethod
    @abstractmethod
    def fit(cls, validation: Messages, weights: TrafficWeights) -> Self:
        """The method as it does best on these messages, for every scenario and r."""

    @abstractmethod
    def decide(self, predicted: Predicted) -> Decider:
        """Its decisions on these messages, each of which depends on that message alone.

        Their table has the fingerprint of the one that it was fitted with, but may list the names in another order.
        """

    @abstractmethod
    def store(self) -> Any:
        """All that `restore` needs, as JSON's types, and not None."""

    @classmethod
    @abstractmethod
    def restore(cls, costs: Costs, stored: Any) -> Self:
        """The method again. Damage may raise a `ValueError`, `LookupError` or `TypeError`."""

    def steps(self, scenario: str) -> Sequence[Step]:
        """Its threshold at every r; empty if it decides by no single threshold."""
        return ()

    @property
    def classes(self) -> Sequence[str] | None:
        """The classes whose probabilities it was fitted on, in their order there."""
        return None


def finite_numbers(stored: Iterable[Any], length: int | None = None) -> tuple[float, ...]:
    """Stored numbers, checked."""
    numbers = tuple(map(float, stored))
    if not all(map(isfinite, numbers)) or length not in (None, len(numbers)):
        raise ValueError(stored)
    return numbers
