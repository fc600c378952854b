"""The wrong answers themselves, costliest first, and the training examples that may have taught them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Flags, Ints
from costspec.errors import InputError
from costspec.evaluation.messages import Messages
from costspec.evaluation.score import About, Intent, Score
from costspec.evaluation.view import View
from costspec.language.words import quote


class Example(NamedTuple):
    text: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class Mistake:
    id: str | None
    text: str | None
    truth: str
    decision: str
    handed: bool
    confidence: float | None
    messages: int
    severity: float
    cost: float
    similar: list[Example] = field(default_factory=list)


class Listing(NamedTuple):
    kind: str
    messages: int
    shown: list[Mistake]


class Coverage(NamedTuple):
    """How many of the wrong answers lie within the most similar pairs of intents."""

    pairs: int
    all_pairs: int
    covered: int
    wrong: int


class Mistakes:
    def __init__(self, view: View, messages: Messages, about: About, *, intent: str | None, top: int) -> None:
        self.view, self._messages, self._top = view, messages, top
        costs, truth = view.costs, messages.truth
        self._decision = decision = messages.at(about.threshold)
        self.score = Score(messages, decision, about)
        self.coverage: Coverage | None = None
        self.intent: Intent | None = None
        wrong = costs.is_wrong(truth, decision)
        if intent is None:
            self.listings = [self._listing("wrong answers", wrong)]
            return
        name = costs.naming.require(intent, "the intent")
        if name not in costs.naming.truths:
            raise InputError(f"{quote(name)} means a hand-off; name an intent")
        index = costs.naming.truths[name]
        if index >= costs.handoff:
            self.listings = [self._listing("misses", wrong & (truth == index))]
            return
        self.intent = self.score.intents[index]
        self.listings = [
            self._listing("wrong selections", wrong & (decision == index)),
            self._listing("misses", (truth == index) & (decision != index)),
        ]

    def _listing(self, kind: str, which: Flags) -> Listing:
        costs, messages, (scenario, r) = self.view.costs, self._messages, self.view.focus
        count = messages.rows.each_count()
        rows = np.flatnonzero(which & (count > 0))
        cells = messages.truth[rows], self._decision[rows]
        severity = costs.severity(scenario, *cells)
        cost = costs.fixed(*cells).floats() + severity.floats(r)
        confidence = np.full(len(rows), np.nan) if messages.rows.confidence is None else messages.rows.confidence[rows]
        # Among equal costs the most confident comes first: no threshold will catch it.
        order = np.lexsort((-confidence, -cost))[: self._top or None]
        severities = severity.floats()
        shown = [self._mistake(int(rows[n]), int(count[rows[n]]), confidence[n], severities[n], cost[n]) for n in order]
        return Listing(kind, int(count[rows].sum()), shown)

    def _mistake(self, row: int, count: int, confidence: float, severity: float, cost: float) -> Mistake:
        costs, names, decision = self.view.costs, self._messages.rows.names, int(self._decision[row])
        return Mistake(
            id=names["id"].name(row) if "id" in names else None,
            text=names["text"].name(row) if "text" in names else None,
            truth=costs.truths[self._messages.truth[row]],
            decision=names["prediction"].name(row) or "" if decision == costs.invented else costs.decisions[decision],
            handed=decision == costs.handoff,
            confidence=float(str(confidence)) if np.isfinite(confidence) else None,
            messages=count,
            severity=float(severity),
            cost=float(cost),
        )

    def learn_from(self, texts: Sequence[str], truth: Ints, *, examples: int, pairs: int | None) -> None:
        """Add each mistake's most similar training examples of the intent chosen, and the coverage."""
        from costspec.evaluation.neighbours import Neighbours
        from costspec.evaluation.similarity import cosines, joined, vectors

        costs = self.view.costs
        shown = [m for listing in self.listings for m in listing.shown if m.text and not m.handed]
        parts = vectors(texts, [mistake.text or "" for mistake in shown])
        similar = Neighbours(costs, parts, truth).most_similar(pairs or costs.handoff)
        close = {cell for a, b, _ in similar for cell in ((a, b), (b, a))}
        covered = sum(number for *cell, number in self.score.wrong_pairs() if tuple(cell) in close)
        self.coverage = Coverage(len(similar), costs.handoff * (costs.handoff - 1) // 2, covered, self.score.wrong)
        by_answer: dict[int, list[int]] = defaultdict(list)
        for position, mistake in enumerate(shown):
            by_answer[costs.naming.truths.get(mistake.decision, -1)].append(position)
        for answer, positions in by_answer.items():
            own = np.flatnonzero(truth == answer)
            asked, taught = (joined([part[rows] for part in parts]) for rows in (len(texts) + np.array(positions), own))
            for position, row in zip(positions, cosines(asked, taught), strict=True):
                best = np.argsort(-row, kind="stable")[:examples]
                shown[position].similar.extend(Example(texts[own[n]], float(row[n])) for n in best)
