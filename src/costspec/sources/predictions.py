"""One system's predictions, wherever they are: joins the truths, counts or fetches, and pairs with another's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from costspec.costs.naming import Naming
from costspec.data.pairing import Aligned, PairingError, align, require_same_texts
from costspec.data.rows import Rows, concat
from costspec.errors import InputError
from costspec.language.words import listing, quote
from costspec.sources.parts import Part, Reading, Request, read_messages
from costspec.sources.roles import header_key
from costspec.sources.tables.base import Chosen
from costspec.sources.tables.formats import open_tables


class Predictions:
    """A file, several files or a frame. What is read once is kept."""

    def __init__(self, data: Any, naming: Naming, reading: Reading) -> None:
        self.reading = reading
        self._parts = [Part(table, naming, reading) for table in open_tables(data, reading.hints)]
        self.name = listing((part.table.name for part in self._parts), 2)
        self.unthresholded_note = self._parts[0].table.unthresholded_note
        self.thresholded_note = self._parts[0].table.thresholded_note
        self.has_built_ids = self._parts[0].table.has_built_ids
        self.has_probabilities = all(part.class_columns for part in self._parts)
        self._fetched: dict[Request, Rows] = {}
        self._summaries: dict[frozenset[float], Rows] = {}

    def has(self, role: str) -> bool:
        """Whether any of its tables has a column for this role."""
        return any(part.find(role) for part in self._parts)

    def has_column(self, name: str) -> bool:
        """Whether any of its tables has a column of this name."""
        return any(header_key(name) in map(header_key, part.table.columns) for part in self._parts)

    def columns_used(self, *, confidence: bool) -> Chosen:
        """Empty where the format fixes them."""
        part = self._parts[0]
        return {} if part.table.roles else part.chosen(Request(confidence=confidence))

    @property
    def notes(self) -> list[str]:
        """How the rows were read, where there was more than one way."""
        notes = list(dict.fromkeys(part.table.note for part in self._parts if part.table.note))
        if len(self._parts) > 1:
            notes.append(f"the rows of {len(self._parts):,} files, together")
        if self.reading.truths is not None:
            by_id = "id" in self._truths.names and all(part.find("id") for part in self._parts)
            key = "id" if by_id else "the order of the rows"
            notes.append(f"joined to the truths in {self._truths.origin} by {key}")
        return notes

    @cached_property
    def _truths(self) -> Rows:
        return read_messages(self.reading.truths, self.reading, ["truth"], ["id", "text", "segment"])

    def _with_truths(self, rows: Rows) -> Rows:
        if self.reading.truths is None:
            return rows
        joined = self._truths.take(align(rows, self._truths).b_rows).names
        in_both = rows.names.keys() & joined.keys()
        if "text" in in_both and "id" not in in_both:
            require_same_texts(rows, self._truths)
        segment = self.reading.hints.columns.get("segment")
        if segment and "segment" not in {*rows.names, *joined}:
            raise InputError(f"no column is named {quote(segment)} in either file")
        return replace(rows, names={**joined, **rows.names})

    def rows(self, request: Request) -> Rows:
        """Every row."""
        if request not in self._fetched:
            rows = concat(self.name, [part.fetch(request) for part in self._parts])
            self._fetched[request] = self._with_truths(rows)
        return self._fetched[request]

    def summary(self, thresholds: Sequence[float] = ()) -> Rows:
        """The rows in groups that none of these thresholds splits."""
        for known, rows in self._summaries.items():
            if known.issuperset(thresholds):
                return rows
        if self.reading.truths is not None:
            rows = self.rows(Request(confidence=bool(thresholds))).grouped(thresholds)
        else:
            rows = concat(self.name, [part.summarise(thresholds) for part in self._parts])
        self._summaries[frozenset(thresholds)] = rows
        return rows

    def paired_rows(self, request: Request, other: "Predictions", its_request: Request) -> Aligned:
        """Every row of both, matched by id, or else by order."""
        mine = self._parts[0]
        theirs = other._parts[0]
        one_lazy_frame = mine.table.lazy_source is not None and mine.table.lazy_source is theirs.table.lazy_source
        if one_lazy_frame and len(self._parts) == 1:
            # Evaluated twice, it could give its rows in two orders.
            columns = [*mine.chosen(request).values(), *mine.score_columns(request)]
            columns += [*theirs.chosen(its_request).values(), *theirs.score_columns(its_request)]
            snapshot = mine.table.snapshot(list(dict.fromkeys(columns)))
            a = self._with_truths(mine.fetch(request, snapshot))
            b = other._with_truths(theirs.fetch(its_request, snapshot))
        else:
            a = self.rows(request)
            b = other.rows(its_request)
        return Aligned(a, b) if other is self else align(a, b)

    def paired_groups(
        self, thresholds: Sequence[float], other: "Predictions", its_thresholds: Sequence[float]
    ) -> Aligned:
        """The rows of both, matched, and counted where they lie if that can be done."""
        if other is self:
            rows = self.summary([*thresholds, *its_thresholds])
            return Aligned(rows, rows)
        if len(self._parts) == len(other._parts) == 1:
            joined = _join_in_engine(self._parts[0], thresholds, other._parts[0], its_thresholds)
            if joined is not None:
                a = replace(joined.a, numbering=self.reading.classes)
                return Aligned(a, replace(joined.b, numbering=other.reading.classes))
        request = Request(confidence=bool(thresholds), optional=("id",))
        return self.paired_rows(request, other, request._replace(confidence=bool(its_thresholds)))


def _join_in_engine(a: Part, a_thresholds: Sequence[float], b: Part, b_thresholds: Sequence[float]) -> Aligned | None:
    """None where the rows must be paired in memory."""
    a_columns = a.to_join(a_thresholds)
    b_columns = b.to_join(b_thresholds)
    if a_columns is None or b_columns is None:
        return None
    try:
        a_frame = a.table.frame(a_columns)
        b_frame = b.table.frame(b_columns)
        if a_frame is None or b_frame is None or a_frame[0].engine != b_frame[0].engine:
            return None
        from costspec.sources.tables.joining import JoinSide, join

        return join(JoinSide(*a_frame, a_thresholds), JoinSide(*b_frame, b_thresholds))
    except InputError as error:
        # An untidy file, or two DuckDB connections, can still be paired in memory.
        tables = (a.table, b.table)
        is_final = isinstance(error, PairingError) and not any(table.may_be_untidy for table in tables)
        if is_final or not all(table.has_order for table in tables):
            raise
        return None
