"""CSV and TSV, with any usual separator."""

import importlib.util
import io
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from types import ModuleType

from costspec.errors import InputError
from costspec.sources.files import File
from costspec.sources.tables import matrix
from costspec.sources.tables.base import Hints, Table
from costspec.sources.tables.grid import HEAD_ROWS, Grid, NumberedRow, filled, find_header
from costspec.sources.tables.large import utf8_head

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 1 << 24


@cache
def _own_csv() -> ModuleType:
    """A second instance of the parser behind `csv`, whose limit on a cell we can raise without touching the user's."""
    specification = importlib.util.find_spec("_csv")
    assert specification is not None and specification.loader is not None  # noqa: PT018
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    module.field_size_limit(_LONGEST_CELL)
    return module


def _lines(text: str, separator: str, name: str, *, strict: bool = True) -> Iterator[NumberedRow]:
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
    def header_fit(separator: str) -> tuple[int, int]:
        head = list(islice(filled(_lines(text[: 1 << 20], separator, "", strict=False)), HEAD_ROWS))
        return find_header(head, hints)[1] if head else (0, 0)

    return max(_SEPARATORS, key=header_fit)


def grid_of(text: str, name: str, hints: Hints, *, strict: bool = True) -> tuple[Grid, str]:
    separator = _separator(text, hints)
    return Grid(name, lambda: _lines(text, separator, name, strict=strict), hints, "line"), separator


def read(file: File, hints: Hints) -> Table:
    def carefully() -> Table:
        grid, _ = grid_of(file.text(), file.name, hints)
        return matrix.read(grid, hints) or grid

    if head := utf8_head(file):
        with suppress(InputError):
            grid, separator = grid_of(head, file.name, hints, strict=False)
            if not matrix.resembles(grid, hints):
                from costspec.sources.tables.streamed import stream_csv

                return stream_csv(file, grid, separator, carefully)
    return carefully()
