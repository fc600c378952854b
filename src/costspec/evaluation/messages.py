"""Rows of names to rows of the matrix's indices. No row is ever dropped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from costspec.costs.arrays import Flags, Floats, Ints
from costspec.costs.compiled import Costs
from costspec.costs.naming import class_number
from costspec.data.coded import Coded
from costspec.data.grouping import sum_by
from costspec.data.precision import reaches
from costspec.data.rows import MAX_COUNT, Rows
from costspec.errors import InputError
from costspec.language.words import how_many, quote, quoted

_UNKNOWN, _EMPTY = -1, -2
_SHOWN = 20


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

    def at(self, threshold: Any) -> Ints:
        if threshold is None:
            return self.decision
        return np.where(reaches(self.confidence(), threshold), self.decision, self.costs.handoff)

    def take(self, which: Ints | Flags, count: Ints | None = None, *, with_segment: bool = False) -> "Messages":
        """Some of the rows, with what choosing a threshold needs."""
        rows = self.rows.take(which)
        rows = replace(rows, names={k: v for k, v in rows.names.items() if k == "segment" and with_segment})
        if count is not None:
            rows = replace(rows, count=count)
        return replace(self, rows=rows, truth=self.truth[which], decision=self.decision[which])


def checked_confidence(rows: Rows, answered: Flags) -> Floats:
    if rows.confidence is None:
        raise InputError(f"{rows.origin}: a threshold needs confidences; give one for each prediction")
    missing = np.isnan(rows.confidence)
    if missing.any() and (number := _total(rows, missing := missing & answered)):
        raise RowError(
            f"{rows.place(int(missing.argmax()))}: an answer has no confidence ({how_many(number, 'message')} in "
            "all), so the threshold cannot decide it; fill it in, or mark the row as a hand-off"
        )
    return rows.confidence


def require_same_scale(known: Floats, rows: Rows) -> None:
    """Shares against percentages: every row would fall on one side of the threshold."""
    pair = [values[np.isfinite(values)] for values in (known, rows.confidence) if values is not None]
    for shares, percentages in permutations(pair, 2):
        if len(shares) and len(percentages) and 0 <= shares.min() <= shares.max() < 1.01 < 10 < np.median(percentages):
            raise InputError(
                f"{rows.origin}: the confidences here and those tuned on have different scales, "
                "0 to 1 and 0 to 100; put them on the same one"
            )


def _total(rows: Rows, which: Flags) -> int:
    return int(np.count_nonzero(which) if rows.count is None else rows.count[which].sum())


def _indices(costs: Costs, column: Coded, index: dict[str, int], classes: Sequence[str] | None) -> Ints:
    """For each distinct name, its index, `_UNKNOWN` or `_EMPTY`."""

    def find(name: str | None) -> int:
        if name is None or (not name.strip() and name not in index):
            return _EMPTY
        return index.get(costs.naming.meaning(name, classes) or "", _UNKNOWN)

    return np.array([find(name) for name in column.names], np.int32)


def _strangers(costs: Costs, rows: Rows, role: str, which: Flags, classes: Sequence[str] | None) -> list[str]:
    """The lines of an error about unknown names: the first of them, then the commonest."""
    column, first = rows.names[role], int(which.argmax())
    totals = sum_by(column.codes[which], rows.each_count()[which], len(column.names))
    found: Counter[str] = Counter()
    for code in np.flatnonzero(totals).tolist():
        found[column.names[code] or ""] += int(totals[code])
    names = sorted(found, key=lambda name: (name != column.name(first), -found[name]))
    lead = f"{rows.place(first)}: unknown {role}: "
    if all(class_number(name) is not None for name in names):
        numbers = "If these are class numbers, give all their names in order with --classes."
        return [lead + quoted(names), f"The class numbers run from 0 to {len(classes) - 1}." if classes else numbers]
    told = [f"{quote(name)} ({how_many(found[name], 'message')}; {costs.naming.hint(name)})" for name in names[:_SHOWN]]
    more = [f"  and {len(names) - _SHOWN:,} more"] * (len(names) > _SHOWN)
    return [lead + told[0], *(f"  also {line}" for line in told[1:]), *more]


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
            f"{rows.place(int(empty.argmax()))}: the truth is empty ({how_many(number, 'message')} in all); "
            "label them (merged cells leave such gaps), or remove rows that are no messages"
        )
    if _total(rows, unknown := truth == _UNKNOWN):
        remedy = "Mend the data, or add such names to the spec's labels or its out_of_scope."
        raise RowError(*_strangers(costs, rows, "truth", unknown, classes), remedy)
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
            told = [f"{rows.place(int(which.argmax()))}: empty prediction ({how_many(totals[-1], 'message')} in all)"]
            told = _strangers(costs, rows, "prediction", which, classes) if marker == _UNKNOWN else told
            raise RowError(*told, f'Mend the data, or set "{kind}_prediction" to wrong or handoff in the spec.')
        decision[which] = costs.invented if treatment == "wrong" else costs.handoff
    return decision, totals[0], totals[1]


def resolve(costs: Costs, rows: Rows, classes: Sequence[str] | None = None) -> Messages:
    classes = rows.numbering
    truth = resolve_truths(costs, rows, classes)
    return Messages(costs, rows, truth, *resolve_decisions(costs, rows, classes))
