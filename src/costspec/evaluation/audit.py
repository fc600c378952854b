"""Can this data measure this table? Needs no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Ints
from costspec.costs.compiled import Costs
from costspec.data.grouping import sum_by
from costspec.data.rows import Rows
from costspec.evaluation.intervals import wilson
from costspec.evaluation.messages import resolve_truths
from costspec.evaluation.neighbours import Neighbours
from costspec.evaluation.similarity import vectors
from costspec.evaluation.view import View

ASSUMED_ACCURACY = 0.9
_FAR = 1.5


class Split:
    def __init__(self, costs: Costs, rows: Rows, classes: Sequence[str] | None = None) -> None:
        self.truth: Ints = resolve_truths(costs, rows, classes)
        count = rows.each_count()
        self.per_truth: dict[str, int] = dict(
            zip(costs.truths, sum_by(self.truth, count, len(costs.truths)).tolist(), strict=True)
        )
        self.per_intent = {name: self.per_truth[name] for name in costs.spec.intents}
        self.messages = sum(self.per_truth.values())
        self.fewest, self.most = min(self.per_intent.values()), max(self.per_intent.values())
        self.texts = [text or "" for text in rows.names["text"].tolist()] if "text" in rows.names else None

    @property
    def intervals(self) -> dict[int, tuple[float, float]]:
        """What a measured accuracy of 90% would mean at each size present."""
        return {size: wilson(ASSUMED_ACCURACY, size) for size in (self.fewest, self.most, self.messages) if size}

    @cached_property
    def wordings(self) -> set[str]:
        return {" ".join(text.casefold().split()) for text in self.texts or ()} - {""}


class Check(NamedTuple):
    name: str
    needed: int
    # None where the check was not run.
    found: int | None
    short: Mapping[str, int]
    why_not_run: str | None = None

    @property
    def passed(self) -> bool | None:
        return None if self.found is None else self.found >= self.needed


class Overlap(NamedTuple):
    splits: tuple[str, str]
    messages: int
    examples: list[str]


class Skew(NamedTuple):
    truth: str
    traffic: float
    test: float


class AlikePair(NamedTuple):
    a: str
    b: str
    similarity: float
    same_team: bool | None
    # By scenario: the severity of answering a with b, and b with a.
    severity: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Audit:
    view: View
    splits: Mapping[str, Split]
    top: int = 10
    features: str = "both"
    # How the table differs from its lock.
    lock_changes: Sequence[str] = ()

    @property
    def failed(self) -> bool:
        return bool(self.lock_changes) or any(check.passed is False for check in self.checks)

    @cached_property
    def checks(self) -> list[Check]:
        spec = self.view.costs.spec

        def check(name: str, split: str, truths: Sequence[str], *, each: bool) -> Check:
            needed = spec.checks[name]
            if split not in self.splits:
                return Check(name, needed, None, {}, f"no {split} file")
            if name == "at_risk_in_test" and not truths:
                return Check(name, needed, None, {}, "nothing is at risk in the spec")
            counts = {truth: self.splits[split].per_truth[truth] for truth in truths}
            found = min(counts.values()) if each else sum(counts.values())
            short = {truth: n for truth, n in counts.items() if (n if each else found) < needed}
            return Check(name, needed, found, dict(sorted(short.items(), key=lambda item: item[1])))

        return [
            check("test_per_intent", "test", spec.intents, each=True),
            check("validation_per_intent", "validation", spec.intents, each=True),
            check("out_of_scope_in_test", "test", spec.out_of_scope, each=False),
            check("at_risk_in_test", "test", spec.at_risk, each=False),
        ]

    @cached_property
    def overlaps(self) -> list[Overlap]:
        """Messages in two splits, letter case and spacing aside."""
        found = []
        for (first, a), (second, b) in combinations(self.splits.items(), 2):
            if shared := a.wordings & b.wordings:
                found.append(Overlap((first, second), len(shared), sorted(shared)[:3]))
        return found

    @property
    def skews(self) -> list[Skew]:
        """Truths whose share of the test set is more than 1.5 times, or less than two thirds, their traffic."""
        test, traffic = self.splits.get("test"), self.view.costs.spec.traffic
        shares = [Skew(name, float(traffic[name]), test.per_truth[name] / test.messages) for name in traffic if test]
        return [skew for skew in shares if not skew.traffic / _FAR <= skew.test <= skew.traffic * _FAR]

    @cached_property
    def _neighbours(self) -> Neighbours | None:
        train = self.splits.get("train")
        if train is None or not train.texts:
            return None
        return Neighbours(self.view.costs, vectors(train.texts, features=self.features), train.truth)

    def _described(self, a: int, b: int, similarity: float) -> AlikePair:
        costs, cells = self.view.costs, (np.array([a, b]), np.array([b, a]))
        same_team = bool(costs.teams[a] == costs.teams[b]) if costs.spec.teams else None
        both_ways = {scenario: costs.severity(scenario, *cells).floats().tolist() for scenario in self.view.scenarios}
        severity = {scenario: (there, back) for scenario, (there, back) in both_ways.items()}
        return AlikePair(costs.truths[a], costs.truths[b], similarity, same_team, severity)

    @cached_property
    def similar_pairs(self) -> list[AlikePair]:
        return [self._described(*pair) for pair in self._neighbours.most_similar(self.top)] if self._neighbours else []

    @cached_property
    def neighbours(self) -> list[AlikePair]:
        return [self._described(*pair) for pair in self._neighbours.of_at_risk()] if self._neighbours else []
