"""Cells in rows, as a CSV file or a sheet has them: perhaps a title, a header, then the data."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from costspec.data.coded import Coded
from costspec.data.rows import Locate
from costspec.errors import InputError
from costspec.language.words import how_many
from costspec.sources.roles import likeness_to_header
from costspec.sources.tables.base import Hints, Table

NumberedRow = tuple[int, list[str]]
"""A row's number in the file, and its cells. A bare tuple, since one is made for every row."""

# A row with this many known names is a header beyond doubt.
CONVINCING_NAMES = 2
_HEAD_ROWS = 50
_BATCH = 500  # few enough that the rows die young, before a full garbage collection


class HeaderFit(NamedTuple):
    """How convincing a header is. Known names count first, and width breaks a tie."""

    known_names: int
    # Its filled cells, up to as many as a usual row has.
    width: int


class Header(NamedTuple):
    """The row that names the columns."""

    # Among the filled rows.
    position: int
    fit: HeaderFit


def _filled(rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    for row in rows:
        _, cells = row
        if "".join(cells).strip():
            yield row


def first_rows(rows: Iterable[NumberedRow]) -> list[NumberedRow]:
    """Enough filled rows to find the header among."""
    return list(islice(_filled(rows), _HEAD_ROWS))


def find_header(head: Sequence[NumberedRow], hints: Hints) -> Header:
    """The first row that is about as wide as the data, unless only another has convincing names."""
    widths = []
    known_names = []
    for _, cells in head:
        widths.append(len([cell for cell in cells if cell.strip()]))
        known_names.append(likeness_to_header(cells, hints.columns.values()))
    usual_width = sorted(widths)[len(widths) // 2]
    # A title fills fewer cells than the data, and a header may leave one empty.
    least_width = usual_width
    if usual_width > 2:
        least_width -= 1
    position = next(position for position, width in enumerate(widths) if width >= least_width)
    if known_names[position] < CONVINCING_NAMES <= max(known_names):
        position = known_names.index(max(known_names))
    return Header(position, HeaderFit(known_names[position], min(widths[position], usual_width)))


def _has_break_or_quote(rows: Iterable[NumberedRow]) -> bool:
    return any(re.search('[\r\n"]', "".join(cells)) for _, cells in rows)


class Grid(Table):
    """Rows of text under a header. `rows` starts from the top at each call; `unit` is "line" or "row"."""

    def __init__(self, name: str, rows: Callable[[], Iterator[NumberedRow]], hints: Hints, unit: str) -> None:
        self.name = name
        self._rows = rows
        self._unit = unit
        head = first_rows(rows())
        if not head:
            raise InputError(f"{name}: it holds no rows; is this the right file?")
        header = find_header(head, hints)
        self.header_fit = header.fit
        self.header_line, self._header_cells = head[header.position]
        self.columns = [cell.strip().lstrip("\ufeff") for cell in self._header_cells]
        self._body_start = header.position + 1
        # Whether every row down to the header is simply one line.
        self.starts_plainly = not _has_break_or_quote(head[: self._body_start])
        # The cells of the first rows under the header.
        self.head = [cells for _, cells in head[self._body_start :]]

    def _place(self, number: int) -> str:
        return f"{self.name}, {self._unit} {number:,}"

    def body(self) -> Iterator[NumberedRow]:
        """The filled rows under the header. Each has a cell for every column that has a name."""
        width = len(self.columns)
        named_width = max(position for position, column in enumerate(self.columns) if column) + 1
        for number, cells in islice(_filled(self._rows()), self._body_start, None):
            if len(cells) != width:
                if len(cells) < named_width:
                    raise self._wrong_width(number, cells, "is the row cut off?")
                if "".join(cells[width:]).strip():
                    raise self._wrong_width(number, cells, "put quotes around cells with a separator")
            if cells == self._header_cells:
                raise InputError(f"{self._place(number)}: the header comes again; remove it, or split the file there")
            yield number, cells

    def _wrong_width(self, number: int, cells: list[str], remedy: str) -> InputError:
        problem = f"{how_many(len(cells), 'cell')}, where the header has {len(self.columns)}"
        return InputError(f"{self._place(number)}: {problem}; {remedy}")

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """In one pass, and as codes, so that each distinct cell is kept once."""
        coders = [_ColumnCoder(self.columns.index(column)) for column in columns]
        numbers = array("q")
        body = self.body()
        while batch := list(islice(body, _BATCH)):
            numbers.extend([number for number, _ in batch])
            for coder in coders:
                coder.add(batch)
        return [coder.coded() for coder in coders], lambda row: self._place(numbers[row])


class _ColumnCoder:
    """Collects one column, giving each new cell the next code."""

    def __init__(self, position: int) -> None:
        self._position = position
        self._code_of: dict[str, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def add(self, rows: Iterable[NumberedRow]) -> None:
        """Takes this column's cell from each row."""
        # Locals, since they are looked up once for every row.
        code_of = self._code_of
        position = self._position
        self._codes.extend([code_of[cells[position]] for _, cells in rows])

    def coded(self) -> Coded:
        """The column so far."""
        return Coded(np.asarray(self._codes), list(self._code_of))
