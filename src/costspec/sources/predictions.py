"""One system's predictions, wherever they are: finds the columns, joins the truths, counts or fetches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from costspec.costs.naming import Naming
from costspec.errors import InputError
from costspec.language.words import listing, quote
from costspec.sources.columns import numbers
from costspec.sources.pairing import Aligned, PairingError, align, require_same_texts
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


def _given(table: Table, hints: Hints, optional: Collection[str], truths_elsewhere: bool = False) -> dict[str, str]:
    """The columns that are known for this table. A name that was given may be meant for another file."""
    present = set(map(plain, table.columns)) if hints.columns else set()
    named = {
        role: name
        for role, name in hints.columns.items()
        if (plain(name) in present or not (hints.lenient or role in optional))
        and not (role == "truth" and truths_elsewhere)
    }
    if table.roles is None:
        return named
    return {role: name for role, name in named.items() if role == "segment"} | dict(table.roles)


def read_messages(data: Any, hints: Hints, need: Sequence[str], want: Sequence[str] = ()) -> Rows:
    """A table of labelled messages, with no predictions."""
    parts = []
    for table in open_tables(data, hints):
        given = {role: name for role, name in _given(table, hints, ["segment"]).items() if role in (*need, *want)}
        roles = Roles(table.name, table.columns, given)
        chosen = {role: roles.require(role) for role in need}
        parts.append(table.fetch(chosen | {role: column for role in want if (column := roles.find(role))}))
    return Rows.concat(listing((part.origin for part in parts), 2), parts)


class _Part:
    """One table, and its columns by role."""

    def __init__(self, table: Table, naming: Naming, reading: Reading) -> None:
        self.table, self._reading = table, reading
        self._elsewhere = reading.truths is not None
        given = _given(table, reading.hints, ["text", *["segment"] * self._elsewhere], self._elsewhere)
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
        remedy = ", or give a file of truths with --truths (in tune, --validation-truths)"
        return self._roles.require(role, truths_elsewhere=self._elsewhere, remedy=remedy * (role != "confidence"))

    def _from_scores(self, need: Sequence[str]) -> bool:
        """Whether the prediction or its confidence must come from the probabilities."""
        return not self.predicts or (bool(self.classes) and "confidence" in need and not self.find("confidence"))

    def chosen(self, need: Sequence[str] = (), want: Sequence[str] = ()) -> dict[str, str]:
        derived = ["confidence"] * self._from_scores(need) + ["prediction"] * (not self.predicts)
        required = [*["truth"] * (not self._elsewhere), "prediction", *need]
        optional = ["count", "segment", *want, *["id", "text"] * self._elsewhere]
        chosen = {role: self._require(role) for role in required if role not in derived}
        return chosen | {role: column for role in optional if role not in derived and (column := self.find(role))}

    def fetch(self, need: Sequence[str], want: Sequence[str], scores: bool) -> Rows:
        chosen = self.chosen(need, want)
        if not self._from_scores(need) and not (scores and self.classes):
            return self.table.fetch(chosen)
        columns, locate = self.table.values(list(self.classes))
        rows = self.table.fetch(chosen) if chosen else Rows(self.table.name, {}, locate=locate)
        table = np.column_stack([numbers(column, "a class's score", locate) for column in columns])
        return with_probabilities(rows, table, list(self.classes.values()), self._reading.scores)

    def summarise(self, thresholds: Sequence[float]) -> Rows:
        need = ["confidence"] if thresholds else []
        if self._from_scores(need):
            return self.fetch(need, (), scores=True).grouped(thresholds)
        chosen = self.chosen(need)
        rows = self.table.summarise(chosen, thresholds)
        if rows.count is not None and rows.count.max(initial=0) == 1 and "count" not in chosen:
            self._refuse_counted_ids()
        return rows

    def _refuse_counted_ids(self) -> None:
        """pandas' `groupby().count()` leaves each pair once, with its count under the name of the id column."""
        if self.table.roles is None and self.table.has_order and (columns := self._roles.named({"id"})):
            ids = self.table.fetch({"id": columns[0]}).ids
            if all(map(str.isdecimal, ids)) and 1 < len(set(ids)) <= len(ids) / 2:
                raise InputError(
                    f"{self.table.name}: no pair of names repeats but the ids do, so {quote(columns[0])} may count "
                    f"messages; say --count {columns[0]}, or give each row its own id"
                )

    def in_engine(self, need: Sequence[str]) -> tuple["Frame", Chosen] | None:
        if self._elsewhere or self._from_scores(need) or not self.find("id"):
            return None
        return self.table.frame({role: name for role, name in self.chosen([*need, "id"]).items() if role != "segment"})


class Predictions:
    def __init__(self, data: Any, naming: Naming, reading: Reading) -> None:
        self.reading = reading
        self._parts = [_Part(table, naming, reading) for table in open_tables(data, reading.hints)]
        self.name = listing((part.table.name for part in self._parts), 2)
        self.unthresholded_note = self._parts[0].table.unthresholded_note
        self.has_probabilities = all(part.classes for part in self._parts)
        self._fetched: dict[object, Rows] = {}
        self._summaries: dict[tuple[float, ...], Rows] = {}

    def has(self, role: str) -> bool:
        return any(part.find(role) for part in self._parts)

    def has_column(self, name: str) -> bool:
        return any(plain(name) in map(plain, part.table.columns) for part in self._parts)

    def columns_used(self, *need: str) -> Chosen:
        """Empty where the format fixes them."""
        part = self._parts[0]
        return {} if part.table.roles else part.chosen(need)

    @property
    def notes(self) -> list[str]:
        """How the rows were read, where there was more than one way."""
        notes = list(dict.fromkeys(part.table.note for part in self._parts if part.table.note))
        if len(self._parts) > 1:
            notes.append(f"the rows of {len(self._parts):,} files, together")
        if self.reading.truths is not None:
            by_id = "id" in self._truths.names and all(part.find("id") for part in self._parts)
            notes.append(
                f"joined to the truths in {self._truths.origin} by {'id' if by_id else 'the order of the rows'}"
            )
        return notes

    @cached_property
    def _truths(self) -> Rows:
        return read_messages(self.reading.truths, self.reading.hints, ["truth"], ["id", "text", "segment"])

    def _with_truths(self, rows: Rows) -> Rows:
        order = align(rows, self._truths).b_rows
        joined = {role: column.take(order) for role, column in self._truths.names.items()}
        if "text" in rows.names and "text" in joined and not ("id" in rows.names and "id" in joined):
            require_same_texts(rows, self._truths)
        if "segment" in self.reading.hints.columns and "segment" not in {*rows.names, *joined}:
            raise InputError(f"no column is named {quote(self.reading.hints.columns['segment'])} in either file")
        return replace(rows, names={**joined, **rows.names})

    def rows(self, need: Sequence[str] = (), want: Sequence[str] = (), *, scores: bool = False) -> Rows:
        """Every row, with the roles that are needed and those wanted that exist."""
        key = (tuple(need), tuple(want), scores)
        if key not in self._fetched:
            rows = Rows.concat(self.name, [part.fetch(need, want, scores) for part in self._parts])
            self._fetched[key] = rows if self.reading.truths is None else self._with_truths(rows)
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
        if len(self._parts) == len(other._parts) == 1:
            try:
                mine, theirs = self._parts[0].in_engine(needs[0]), other._parts[0].in_engine(needs[1])
                if mine and theirs and mine[0].joins(theirs[0]):
                    return mine[0].join(mine[1], thresholds, *theirs, its_thresholds)
            except InputError as error:
                # An untidy file, or two DuckDB connections, can still be paired in memory.
                tables = self._parts[0].table, other._parts[0].table
                final = isinstance(error, PairingError) and not any(table.may_be_untidy for table in tables)
                if final or not all(table.has_order for table in tables):
                    raise
        return align(self.rows(needs[0], ["id"]), other.rows(needs[1], ["id"]))
