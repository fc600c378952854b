"""One system's predictions, wherever they are: finds the columns, joins the truths, counts or fetches."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from costspec.costs.naming import Naming
from costspec.errors import InputError
from costspec.language.words import listing
from costspec.sources.columns import numbers
from costspec.sources.pairing import Aligned, align
from costspec.sources.probabilities import class_columns, with_probabilities
from costspec.sources.roles import Roles, plain
from costspec.sources.rows import Rows
from costspec.sources.tables.base import Chosen, Hints, Table
from costspec.sources.tables.formats import open_tables

if TYPE_CHECKING:
    from costspec.sources.tables.frames import Frame


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read predictions."""

    hints: Hints = field(default_factory=Hints)
    classes: Sequence[str] | None = None
    scores: str = "probabilities"
    # A table that holds the truths, where the predictions have none.
    truths: Any = None


def read_messages(data: Any, hints: Hints, need: Sequence[str], want: Sequence[str] = ()) -> Rows:
    """A table of labelled messages, with no predictions."""
    parts = []
    for table in open_tables(data, hints):
        given = {role: name for role, name in hints.columns.items() if role in (*need, *want)}
        if hints.lenient:
            given = {role: name for role, name in given.items() if plain(name) in map(plain, table.columns)}
        roles = Roles(table.name, table.columns, table.roles or given)
        chosen = {role: roles.require(role) for role in need}
        parts.append(table.fetch(chosen | {role: column for role in want if (column := roles.find(role))}))
    return Rows.concat(listing((part.origin for part in parts), 2), parts)


class _Part:
    """One table, and its columns by role."""

    def __init__(self, table: Table, naming: Naming, reading: Reading) -> None:
        self.table, self._reading = table, reading
        self._elsewhere = reading.truths is not None
        given = {
            role: name
            for role, name in reading.hints.columns.items()
            if not (role == "truth" and self._elsewhere)
            and (role != "text" or plain(name) in map(plain, table.columns))
        }
        if table.roles is not None:
            given = {**{role: name for role, name in given.items() if role == "segment"}, **table.roles}
        self._roles = Roles(table.name, table.columns, given)
        free = [column for column in table.columns if column not in given.values()]
        self.classes = {} if table.roles else class_columns(free, naming, reading.classes)
        if 2 * len(self.classes) < len(naming.truths) or len(self.classes) < 2:
            self.classes = {}
        naming.classes(self.classes.values())
        self._roles.set_aside(self.classes)
        self.predicts = self.find("prediction") is not None or not self.classes

    def find(self, role: str) -> str | None:
        return self._roles.find(role, truths_elsewhere=self._elsewhere)

    def _require(self, role: str) -> str:
        if role in self.table.lacks and not self.find(role):
            raise InputError(f"{self.table.name}: {self.table.lacks[role]}")
        return self._roles.require(role, truths_elsewhere=self._elsewhere)

    def chosen(self, need: Sequence[str] = (), want: Sequence[str] = (), *, scores: bool = False) -> dict[str, str]:
        by_scores = scores or not self.predicts
        roles = [*([] if self._elsewhere else ["truth"]), "prediction", *need]
        roles = [role for role in roles if not (by_scores and role in ("prediction", "confidence"))]
        chosen = {role: self._require(role) for role in roles}
        optional = ["count", "segment", *want, *(["id"] if self._elsewhere else [])]
        return chosen | {role: column for role in optional if (column := self.find(role))}

    def fetch(self, need: Sequence[str], want: Sequence[str], scores: bool) -> Rows:
        scores = bool(self.classes) and (scores or not self.predicts)
        chosen = self.chosen(need, want, scores=scores)
        if not scores:
            return self.table.fetch(chosen)
        columns, locate = self.table.values(list(self.classes))
        rows = self.table.fetch(chosen) if chosen else Rows(self.table.name, {}, locate=locate)
        table = np.column_stack([numbers(column, "a class's score", locate) for column in columns])
        return with_probabilities(rows, table, list(self.classes.values()), self._reading.scores)

    def summarise(self, thresholds: Sequence[float]) -> Rows:
        need = ["confidence"] if thresholds else []
        if self.predicts:
            return self.table.summarise(self.chosen(need), thresholds)
        return self.fetch(need, (), scores=True).grouped(thresholds)


class Predictions:
    def __init__(self, data: Any, naming: Naming, reading: Reading) -> None:
        self.reading = reading
        self._parts = [_Part(table, naming, reading) for table in open_tables(data, reading.hints)]
        self.name = listing((part.table.name for part in self._parts), 2)
        self._fetched: dict[object, Rows] = {}
        self._summaries: dict[tuple[float, ...], Rows] = {}

    def has(self, role: str) -> bool:
        return all(part.find(role) or (role == "confidence" and not part.predicts) for part in self._parts)

    @property
    def has_probabilities(self) -> bool:
        return all(part.classes for part in self._parts)

    @property
    def unthresholded_note(self) -> str | None:
        return self._parts[0].table.unthresholded_note

    def columns_used(self, *need: str) -> Chosen:
        """Empty where the format fixes them."""
        part = self._parts[0]
        return {} if part.table.roles else part.chosen(need)

    @cached_property
    def _truths(self) -> Rows:
        return read_messages(self.reading.truths, Hints(columns=self.reading.hints.columns), ["truth"], ["id", "text"])

    def rows(self, need: Sequence[str] = (), want: Sequence[str] = (), *, scores: bool = False) -> Rows:
        """Every row, with the roles that are needed and those wanted that exist."""
        key = (tuple(need), tuple(want), scores)
        if key not in self._fetched:
            rows = Rows.concat(self.name, [part.fetch(need, want, scores) for part in self._parts])
            if self.reading.truths is not None:
                order = align(rows, self._truths).b_rows
                joined = {role: column.take(order) for role, column in self._truths.names.items()}
                rows = replace(rows, names={**joined, **rows.names})
            self._fetched[key] = rows
        return self._fetched[key]

    def summary(self, thresholds: Sequence[float] = ()) -> Rows:
        """The rows in groups that none of these thresholds splits."""
        for known, rows in self._summaries.items():
            if set(thresholds) <= set(known):
                return rows
        if self.reading.truths is not None:
            rows = self.rows(["confidence"] if thresholds else []).grouped(thresholds)
        else:
            rows = Rows.concat(self.name, [part.summarise(thresholds) for part in self._parts])
        self._summaries[tuple(thresholds)] = rows
        return rows

    def paired(self, thresholds: Sequence[float], other: "Predictions", its_thresholds: Sequence[float]) -> Aligned:
        if other is self:
            rows = self.summary([*thresholds, *its_thresholds])
            return Aligned(rows, rows, slice(None))
        needs = ["confidence"] if thresholds else [], ["confidence"] if its_thresholds else []
        mine, theirs = self._in_engine(needs[0]), other._in_engine(needs[1])
        if mine and theirs and mine[0].joins(theirs[0]):
            try:
                return mine[0].join(mine[1], thresholds, *theirs, its_thresholds)
            except InputError:
                # Files can be untidy in ways that only the careful reader understands.
                if not self._parts[0].table.is_text and not other._parts[0].table.is_text:
                    raise
        return align(self.rows(needs[0], ["id"]), other.rows(needs[1], ["id"]))

    def _in_engine(self, need: Sequence[str]) -> tuple["Frame", Chosen] | None:
        part = self._parts[0]
        if len(self._parts) > 1 or self.reading.truths is not None or not part.predicts or not part.find("id"):
            return None
        chosen = {role: column for role, column in part.chosen([*need, "id"]).items() if role != "segment"}
        return part.table.frame(chosen)
