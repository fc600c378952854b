"""Which intents read alike, from their training text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Floats, Ints
from costspec.costs.compiled import Costs
from costspec.evaluation.similarity import Matrix, centroids, cosines

_BLOCK = 1 << 22


class Similar(NamedTuple):
    a: int
    b: int
    similarity: float


class Neighbours:
    def __init__(self, costs: Costs, parts: Sequence[Matrix], truth: Ints) -> None:
        self._costs = costs
        self._centroids = centroids(parts, truth, costs.handoff)
        self._has_text = np.diff(self._centroids.indptr) > 0

    def _blocks(self, intents: Ints) -> list[Ints]:
        intents = intents[self._has_text[intents]]
        return np.array_split(intents, 1 + len(intents) * len(self._has_text) // _BLOCK)

    def _similarities(self, block: Ints) -> Floats:
        table = cosines(self._centroids[block], self._centroids)
        table[:, ~self._has_text] = table[np.arange(len(block)), block] = -1
        return table

    def most_similar(self, top: int) -> list[Similar]:
        found: list[Similar] = []
        for block in self._blocks(np.arange(self._costs.handoff)):
            table = self._similarities(block)
            table[np.arange(table.shape[1]) < block[:, None]] = -1
            best = np.argpartition(-table.ravel(), top)[:top] if table.size > top else np.arange(table.size)
            for row, b in zip(*np.unravel_index(best, table.shape), strict=True):
                found.append(Similar(int(block[row]), int(b), float(table[row, b])))
        return sorted((pair for pair in found if pair.similarity >= 0), key=lambda p: (-p.similarity, p))[:top]

    def of_at_risk(self) -> list[Similar]:
        found = []
        intents = [self._costs.naming.truths[name] for name in self._costs.spec.at_risk]
        for block in self._blocks(np.array([n for n in intents if n < self._costs.handoff], np.intp)):
            for intent, row in zip(block.tolist(), self._similarities(block), strict=True):
                found.append(Similar(intent, int(row.argmax()), float(row.max())))
        return [pair for pair in found if pair.similarity >= 0]
