"""CSV and TSV, with any usual separator."""

import importlib.util
import io
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import ModuleType

from costspec.errors import InputError
from costspec.sources.files import File
from costspec.sources.tables import matrix
from costspec.sources.tables.base import Hints, Table
from costspec.sources.tables.grid import Grid, HeaderFit, NumberedRow, find_header, first_rows
from costspec.sources.tables.large import utf8_head

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 1 << 24
# How much of the text each separator is tried on.
_SAMPLED_CHARACTERS = 1 << 20


@cache
def _own_csv() -> ModuleType:
    """A second instance of the parser behind `csv`, whose limit on a cell we can raise without touching the user's."""
    specification = importlib.util.find_spec("_csv")
    assert specification is not None
    assert specification.loader is not None
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    module.field_size_limit(_LONGEST_CELL)
    return module


def _rows(text: str, separator: str, name: str, *, strict: bool) -> Iterator[NumberedRow]:
    """Each row, numbered by the line on which it starts."""
    csv = _own_csv()
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number:,}: a quoted cell is cut off or goes on after its quote ({error}); "
            "close the quote, and write a quote inside it twice"
        ) from None


def _separator(text: str, hints: Hints) -> str:
    """The separator that gives the most convincing header."""
    sample = text[:_SAMPLED_CHARACTERS]

    def header_fit(separator: str) -> HeaderFit:
        head = first_rows(_rows(sample, separator, "", strict=False))
        if not head:
            return HeaderFit(known_names=0, width=0)
        return find_header(head, hints).fit

    return max(_SEPARATORS, key=header_fit)


def _grid(text: str, separator: str, name: str, hints: Hints, *, strict: bool) -> Grid:
    return Grid(name, lambda: _rows(text, separator, name, strict=strict), hints, "line")


def read(file: File, hints: Hints) -> Table:
    """Any text as a table, or as a confusion matrix. A large table is streamed."""

    def carefully() -> Table:
        text = file.text()
        grid = _grid(text, _separator(text, hints), file.name, hints, strict=True)
        return matrix.read(grid, hints) or grid

    head = utf8_head(file)
    if head:
        with suppress(InputError):
            separator = _separator(head, hints)
            # Not strictly, since the head may end inside a quoted cell.
            grid = _grid(head, separator, file.name, hints, strict=False)
            if not matrix.resembles(grid, hints):
                from costspec.sources.tables.streamed import stream_csv

                return stream_csv(file, grid, separator, carefully)
    return carefully()
