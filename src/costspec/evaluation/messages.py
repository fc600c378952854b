"""Rows of names to rows of the matrix's indices. No row is ever dropped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costspec.costs.levels import Flags, Floats, Ints
from costspec.costs.naming import class_number
from costspec.costs.table import Costs
from costspec.errors import InputError
from costspec.language.words import counted, listing, quote
from costspec.sources.columns import MAX_COUNT, Coded
from costspec.sources.grouping import sum_by
from costspec.sources.rows import Rows, reaches

_UNKNOWN, _EMPTY = -1, -2


class RowError(InputError):
    """A fault in certain rows. Its message has their place only if the rows were not grouped."""


@dataclass(frozen=True)
class Messages:
    costs: Costs
    rows: Rows
    truth: Ints
    # Before any threshold.
    decision: Ints
    unknown: int = 0
    empty: int = 0

    @property
    def count(self) -> Ints | None:
        return self.rows.count

    def confidence(self) -> Floats:
        return checked_confidence(self.rows, self.decision != self.costs.handoff)

    def at(self, threshold: float | Floats | None) -> Ints:
        if threshold is None:
            return self.decision
        return np.where(reaches(self.confidence(), threshold), self.decision, self.costs.handoff)

    def take(self, which: Ints | Flags, count: Ints | None = None) -> "Messages":
        """Some of the rows, with what choosing a threshold needs."""
        old = self.rows
        arrays: list[Any] = [old.confidence, old.count, old.probabilities]
        confidence, own_count, probabilities = (None if array is None else array[which] for array in arrays)
        rows = Rows(old.origin, {}, confidence, own_count if count is None else count, probabilities, old.classes)
        return replace(self, rows=rows, truth=self.truth[which], decision=self.decision[which])


def checked_confidence(rows: Rows, answered: Flags) -> Floats:
    if rows.confidence is None:
        raise InputError(f"{rows.origin}: a threshold needs confidences; give one for each prediction")
    missing = np.isnan(rows.confidence)
    if missing.any() and (number := _total(rows, missing := missing & answered)):
        raise RowError(
            f"{rows.place(int(missing.argmax()))}: an answer has no confidence ({counted(number, 'message')} in "
            "all), so the threshold cannot decide it; fill it in, or mark the row as a hand-off"
        )
    return rows.confidence


def _total(rows: Rows, which: Flags) -> int:
    return int(np.count_nonzero(which) if rows.count is None else rows.count[which].sum())


def _indices(costs: Costs, column: Coded, index: dict[str, int], classes: Sequence[str] | None) -> Ints:
    """For each distinct name, its index, `_UNKNOWN` or `_EMPTY`."""

    def find(name: str | None) -> int:
        if classes and name and (number := class_number(name)) is not None:
            return index.get(classes[number], _UNKNOWN) if number < len(classes) else _UNKNOWN
        if name in index:
            return index[name]
        if name is None or not name.strip():
            return _EMPTY
        return index.get(costs.naming.spelt(name) or "", _UNKNOWN)

    return np.array([find(name) for name in column.names], np.int32)


def _strangers(costs: Costs, rows: Rows, column: Coded, which: Flags) -> str:
    count = np.ones(len(which), np.int64) if rows.count is None else rows.count
    totals = sum_by(column.codes[which], count[which], len(column.names))
    found: Counter[str] = Counter()
    for code in np.flatnonzero(totals).tolist():
        found[column.names[code] or ""] += int(totals[code])
    told = [f"{quote(name)} ({counted(n, 'message')}; {costs.naming.hint(name)})" for name, n in found.most_common(20)]
    numbered = all(class_number(name) is not None for name in found)
    more = [f"{len(found) - 20:,} more"] if len(found) > 20 else []
    if numbered:
        return f"{listing(map(quote, found))}. If these are class numbers, give all their names in order with --classes"
    return listing([*told, *more], 21)


def resolve_truths(costs: Costs, rows: Rows, classes: Sequence[str] | None = None) -> Ints:
    if rows.count is not None and rows.count.sum(dtype=np.float64) > MAX_COUNT:
        raise InputError(f"{rows.origin}: more than {MAX_COUNT:.0e} messages; check the count column")
    if not (len(rows) if rows.count is None else rows.count.any()):
        raise InputError(f"{rows.origin}: it holds no rows; is this the right data?")
    column = rows.names["truth"]
    indices = _indices(costs, column, costs.naming.truths, classes)
    truth = indices[column.codes]
    if indices.min() >= 0:
        return truth
    if number := _total(rows, empty := truth == _EMPTY):
        raise RowError(
            f"{rows.place(int(empty.argmax()))}: the truth is empty ({counted(number, 'message')} in all); "
            "label these messages, or remove them"
        )
    if _total(rows, unknown := truth == _UNKNOWN):
        raise RowError(
            f"{rows.place(int(unknown.argmax()))}: unknown truth: "
            f"{_strangers(costs, rows, column, unknown)}. "
            "Every truth must be among the spec's labels or its out_of_scope names"
        )
    return np.maximum(truth, 0)  # what is left has a count of 0


def resolve_decisions(costs: Costs, rows: Rows, classes: Sequence[str] | None = None) -> tuple[Ints, int, int]:
    """The decisions, and how many predictions were unknown and empty."""
    column = rows.names["prediction"]
    indices = _indices(costs, column, costs.naming.decisions, classes)
    decision = indices[column.codes]
    if indices.min(initial=0) >= 0:
        return decision, 0, 0
    totals = []
    for marker, kind in ((_UNKNOWN, "unknown"), (_EMPTY, "empty")):
        treatment, which = getattr(costs.spec, f"{kind}_prediction"), decision == marker
        totals.append(_total(rows, which))
        if totals[-1] and treatment == "error":
            told = counted(totals[-1], "message")
            if marker == _UNKNOWN:
                told = _strangers(costs, rows, column, which)
            raise RowError(
                f"{rows.place(int(which.argmax()))}: {kind} prediction: {told}. To count such rows, "
                f'set "{kind}_prediction" to wrong or handoff in the spec'
            )
        decision[which] = costs.invented if treatment == "wrong" else costs.handoff
    return decision, totals[0], totals[1]


def resolve(costs: Costs, rows: Rows, classes: Sequence[str] | None = None) -> Messages:
    truth = resolve_truths(costs, rows, classes)
    # Probability columns have been turned into names already.
    return Messages(costs, rows, truth, *resolve_decisions(costs, rows, None if rows.classes else classes))
