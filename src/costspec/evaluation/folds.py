"""Cross-validation: each message is decided by a choice made without it."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

import numpy as np

from costspec.costs.arrays import Flags, Ints
from costspec.errors import InputError
from costspec.evaluation.counts import Mix
from costspec.evaluation.messages import Messages
from costspec.evaluation.steps import Step, step_at
from costspec.evaluation.sweep import Sweep

FOLDS = 5
_SEED = 20_260_102


class Folds:
    """The folds depend on what the rows hold, not on their order."""

    def __init__(self, messages: Messages) -> None:
        costs, generator = messages.costs, np.random.default_rng(_SEED)
        self.mix = Mix(costs, messages.truth, messages.count, messages.rows.origin)
        if (len(messages.truth) if messages.count is None else messages.count.sum()) < FOLDS:
            raise InputError(f"{messages.rows.origin}: cross-validation needs at least {FOLDS} messages")
        truth_rank = np.argsort(np.argsort(np.array(costs.truths, object)))
        decision_rank = np.append(truth_rank[: costs.handoff], [len(truth_rank), len(truth_rank) + 1])
        cell = truth_rank[messages.truth] * (len(truth_rank) + 2) + decision_rank[messages.decision]
        order = np.argsort(messages.confidence())
        order = order[np.argsort(cell[order].astype(np.min_scalar_type(cell.max())), kind="stable")]
        if messages.count is None:
            self.messages, self.fold = messages, np.empty(len(order), np.uint8)
            self.fold[order] = generator.permutation(np.resize(np.arange(FOLDS, dtype=np.uint8), len(order)))
        else:
            shares = generator.multinomial(messages.count[order], [1 / FOLDS] * FOLDS)
            rows, fold = np.nonzero(shares)
            self.messages, self.fold = (
                messages.take(order[rows], shares[rows, fold], with_segment=True),
                fold.astype(np.uint8),
            )

    def splits(self) -> Iterator[tuple[Messages, Flags]]:
        """The messages to choose on, and the rows held out."""
        for fold in range(FOLDS):
            held_out = self.fold == fold
            yield self.messages if held_out.all() else self.messages.take(~held_out), held_out

    def best_threshold(self, scenarios: Iterable[str]) -> Callable[[str, Fraction], Ints]:
        """The decisions at the threshold that is cheapest on the other folds."""
        steps: dict[str, list[list[Step]]] = {scenario: [] for scenario in scenarios}
        for chosen_on, _ in self.splits():
            sweep = Sweep(chosen_on, self.mix)
            for scenario, by_fold in steps.items():
                by_fold.append([step for step, _ in sweep.steps(scenario)])

        def decide(scenario: str, r: Fraction) -> Ints:
            return self.messages.at(np.array([step_at(fold, r).bar for fold in steps[scenario]])[self.fold])

        return decide
