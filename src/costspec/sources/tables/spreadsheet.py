"""Excel and OpenDocument workbooks."""

import io
from contextlib import suppress
from typing import Any

from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import as_name
from costspec.language.words import quote, quoted
from costspec.sources.archives import open_zip
from costspec.sources.files import File
from costspec.sources.tables import matrix
from costspec.sources.tables.base import Hints, Table
from costspec.sources.tables.grid import Grid

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def _grid(name: str, sheet: Any, hints: Hints) -> Grid:
    first = (sheet.start or (0, 0))[0] + 1
    rows = [[as_name(cell) or "" for cell in row] for row in sheet.to_python()]
    return Grid(name, lambda: enumerate(rows, first), hints, "row")


def sheet_of(file: File, hints: Hints) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    if file.head.startswith(_ZIP):
        open_zip(file).close()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data()))
        if hints.sheet and hints.sheet not in book.sheet_names:
            raise InputError(f"{file.name}: no sheet is named {quote(hints.sheet)}; it has {quoted(book.sheet_names)}")
        grids = {}
        for name in [hints.sheet] if hints.sheet else book.sheet_names:
            with suppress(InputError):  # an empty sheet
                grids[name] = _grid(file.name, book.get_sheet_by_name(name, load_merged_cells=False), hints)
    except CalamineError:
        raise InputError(f"{file.name}: not a workbook that can be read; save it as xlsx or CSV, or unzip it") from None
    if not grids:
        raise InputError(f"{file.name}: it holds no rows; is this the right file?")
    fit = {name: 2 if matrix.resembles(grid, hints) else min(grid.header_fit[0], 2) for name, grid in grids.items()}
    best = [name for name in grids if fit[name] == max(fit.values())]
    if len(best) > 1:
        raise InputError(
            f"{file.name}: the sheets {quoted(best)} could each hold the data; choose with {keyword('sheet')}"
        )
    return grids[best[0]]


def is_workbook(file: File) -> bool:
    return file.head.startswith((_ZIP, _OLE))


def read(file: File, hints: Hints) -> Table | None:
    if not is_workbook(file):
        return None
    grid = sheet_of(file, hints)
    return matrix.read(grid, hints) or grid
