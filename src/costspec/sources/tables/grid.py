"""Cells in rows, as a CSV file or a sheet has them: perhaps a title, a header, then the data."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from costspec.data.coded import Coded
from costspec.data.rows import Locate
from costspec.errors import InputError
from costspec.language.words import how_many
from costspec.sources.roles import likeness_to_header
from costspec.sources.tables.base import Hints, Table

NumberedRow = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

HEAD_ROWS = 50
_BATCH = 500  # few enough that the rows die young, before a full garbage collection


def filled(lines: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    return (line for line in lines if "".join(line[1]).strip())


def find_header(head: Sequence[NumberedRow], hints: Hints) -> tuple[int, tuple[int, int]]:
    """The header's position among the first filled rows, and how convincing it is."""
    widths = [sum(1 for cell in cells if cell.strip()) for _, cells in head]
    likeness = [likeness_to_header(cells, hints.columns.values()) for _, cells in head]
    # A title fills fewer cells than the data, and a header may leave one empty.
    usual = sorted(widths)[len(widths) // 2]
    position = next(n for n, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2)))
    best = likeness.index(max(likeness))
    if likeness[best] >= 2 and likeness[position] < 2:
        position = best
    return position, (likeness[position], min(widths[position], usual))


class Grid(Table):
    def __init__(self, name: str, lines: Callable[[], Iterator[NumberedRow]], hints: Hints, unit: str) -> None:
        self.name, self._lines, self._unit = name, lines, unit
        head = list(islice(filled(lines()), HEAD_ROWS))
        if not head:
            raise InputError(f"{name}: it holds no rows; is this the right file?")
        self._skip, self.header_fit = find_header(head, hints)
        self.header_line, header = head[self._skip]
        self.columns = [cell.strip().lstrip("\ufeff") for cell in header]
        self._header = header
        self.starts_plainly = not any(
            re.search('[\r\n"]', cell) for _, cells in head[: self._skip + 1] for cell in cells
        )
        self.head = [cells for _, cells in head[self._skip + 1 :]]

    def body(self) -> Iterator[NumberedRow]:
        width = len(self.columns)
        named = max(position for position, column in enumerate(self.columns) if column) + 1
        for number, cells in islice(filled(self._lines()), self._skip + 1, None):
            if len(cells) != width and (len(cells) < named or "".join(cells[width:]).strip()):
                remedy = "is the row cut off?" if len(cells) < named else "put quotes around cells with a separator"
                raise InputError(
                    f"{self.name}, {self._unit} {number:,}: {how_many(len(cells), 'cell')}, "
                    f"where the header has {width}; {remedy}"
                )
            if cells == self._header:
                raise InputError(
                    f"{self.name}, {self._unit} {number:,}: the header comes again; remove it, or split the file there"
                )
            yield number, cells

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        positions = [self.columns.index(column) for column in columns]
        seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in columns]
        codes, numbers, body = [array("i") for _ in columns], array("q"), self.body()
        while batch := list(islice(body, _BATCH)):
            numbers.extend([number for number, _ in batch])
            for column, code_of, position in zip(codes, seen, positions, strict=True):
                column.extend([code_of[cells[position]] for _, cells in batch])
        coded = [Coded(np.asarray(column), list(names)) for column, names in zip(codes, seen, strict=True)]
        return coded, lambda row: f"{self.name}, {self._unit} {numbers[row]:,}"
