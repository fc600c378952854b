"""Excel and OpenDocument workbooks."""

import io
from contextlib import suppress
from typing import Any

from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import as_name
from costspec.language.words import quote, quoted
from costspec.sources.files import ZIP_SIGNATURE, File, open_zip
from costspec.sources.tables import matrix
from costspec.sources.tables.base import Hints, Table
from costspec.sources.tables.grid import CONVINCING_NAMES, Grid

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read(file: File, hints: Hints) -> Table | None:
    """The sheet that holds the data, as a table or as a confusion matrix."""
    if not file.head.startswith((ZIP_SIGNATURE, _XLS_SIGNATURE)):
        return None
    grid = _choose_sheet(_filled_sheets(file, hints), file.name, hints)
    return matrix.read(grid, hints) or grid


def _filled_sheets(file: File, hints: Hints) -> dict[str, Grid]:
    """The sheets that hold anything, by name; or only the one that the user chose."""
    from python_calamine import CalamineError, CalamineWorkbook

    if file.head.startswith(ZIP_SIGNATURE):
        open_zip(file).close()  # only to refuse one that is damaged or too large
    grids = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data()))
        for sheet_name in _sheets_to_read(book.sheet_names, file.name, hints):
            sheet = book.get_sheet_by_name(sheet_name, load_merged_cells=False)
            with suppress(InputError):  # an empty sheet
                grids[sheet_name] = _grid(file.name, sheet, hints)
    except CalamineError:
        raise InputError(f"{file.name}: not a workbook that can be read; save it as xlsx or CSV, or unzip it") from None
    return grids


def _sheets_to_read(sheet_names: list[str], origin: str, hints: Hints) -> list[str]:
    if not hints.sheet:
        return sheet_names
    if hints.sheet not in sheet_names:
        raise InputError(f"{origin}: no sheet is named {quote(hints.sheet)}; it has {quoted(sheet_names)}")
    return [hints.sheet]


def _grid(origin: str, sheet: Any, hints: Hints) -> Grid:
    # The cells start at the first row that is in use.
    rows_above, _ = sheet.start or (0, 0)
    rows = []
    for cells in sheet.to_python():
        rows.append([as_name(cell) or "" for cell in cells])
    return Grid(origin, lambda: enumerate(rows, rows_above + 1), hints, "row")


def _choose_sheet(grids: dict[str, Grid], origin: str, hints: Hints) -> Grid:
    """The sheet that looks most like data. Where several do, the user is asked."""
    if not grids:
        raise InputError(f"{origin}: it holds no rows; is this the right file?")
    likeness = {sheet_name: _likeness_to_data(grid, hints) for sheet_name, grid in grids.items()}
    highest = max(likeness.values())
    best = [sheet_name for sheet_name in grids if likeness[sheet_name] == highest]
    if len(best) > 1:
        raise InputError(
            f"{origin}: the sheets {quoted(best)} could each hold the data; choose with {keyword('sheet')}"
        )
    return grids[best[0]]


def _likeness_to_data(grid: Grid, hints: Hints) -> int:
    """A confusion matrix and every convincing header rank alike, so that none wins by having more columns."""
    if matrix.resembles(grid, hints):
        return CONVINCING_NAMES
    return min(grid.header_fit.known_names, CONVINCING_NAMES)
