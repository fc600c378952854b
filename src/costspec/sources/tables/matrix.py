"""A confusion matrix with names along both edges."""

import re
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Ints
from costspec.data.coded import Coded
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import fold
from costspec.sources.numbers import counts
from costspec.sources.roles import likeness_to_header, role_named
from costspec.sources.tables.base import Hints, Table, known_table
from costspec.sources.tables.grid import Grid, NumberedRow

_TOTALS = {"all", "total", "totals", "sum", "grand total"}
_AXES = ("truth", "prediction")
# A number in any style, a dash, or nothing.
_COUNT_CELL = re.compile(r"[0-9][0-9.,%\s]*|-|")


class _Matrix(NamedTuple):
    counts: Ints
    row_names: list[str]
    column_names: list[str]


def resembles(grid: Grid, hints: Hints) -> bool:
    """Whether the first rows hold only numbers, and some name stands on both edges."""
    corner = _corner(grid)
    if hints.columns.keys() & _AXES:
        return False
    column_names = {fold(name) for name in grid.columns[corner + 1 :] if name}
    row_names = [fold(cells[corner]) for cells in grid.head if len(cells) > corner]
    if column_names.isdisjoint(row_names) or _has_repeats(row_names) or _are_headers(column_names):
        return False
    return all(_are_counts(cells[corner + 1 :]) for cells in grid.head)


def read(grid: Grid, hints: Hints) -> Table | None:
    """The matrix as a table with a row for each of its cells; None for a grid that is no matrix."""
    if not resembles(grid, hints):
        return None
    corner = _corner(grid)
    body = list(grid.body())
    matrix = _matrix_in(grid, body, corner)
    if matrix is None:
        return None
    matrix = _without_totals(matrix)
    row_role = _role_of_rows(grid, grid.columns[corner], hints)
    column_role = "prediction" if row_role == "truth" else "truth"
    row_codes, column_codes = np.indices(matrix.counts.shape)
    by_role = {
        row_role: Coded(row_codes.ravel(), matrix.row_names),
        column_role: Coded(column_codes.ravel(), matrix.column_names),
        "count": matrix.counts.ravel(),
    }
    width = len(matrix.column_names)
    table = known_table(grid.name, by_role, lambda cell: _place(grid, body[cell // width]))
    table.lacks = {"confidence": "a confusion matrix holds no confidences; give the predictions row by row"}
    table.note = f"read as a confusion matrix in which each row is a {row_role}"
    return table


def _corner(grid: Grid) -> int:
    """The column of the rows' names: sheets often leave empty ones before it."""
    return next(position for position in range(len(grid.columns)) if _is_filled(grid, position))


def _is_filled(grid: Grid, position: int) -> bool:
    return any(position < len(cells) and cells[position].strip() for cells in [grid.columns, *grid.head])


def _has_repeats(names: list[str]) -> bool:
    return len(set(names)) < len(names)


def _are_headers(names: set[str]) -> bool:
    """Whether these head the columns of a table of predictions, and so are no intents."""
    return any(role_named(name) in _AXES for name in names) or likeness_to_header(names) == len(names)


def _are_counts(cells: list[str]) -> bool:
    return all(_COUNT_CELL.fullmatch(cell.strip()) for cell in cells)


def _place(grid: Grid, row: NumberedRow) -> str:
    number, _ = row
    return f"{grid.name}, row {number}"


def _matrix_in(grid: Grid, body: list[NumberedRow], corner: int) -> _Matrix | None:
    row_names = [cells[corner].strip() for _, cells in body]
    if _has_repeats(row_names):
        return None  # a table of probabilities that starts with its truths
    positions = [position for position in range(corner + 1, len(grid.columns)) if grid.columns[position]]
    column_names = [grid.columns[position] for position in positions]
    written = []
    for _, cells in body:
        # A dash or an empty cell is 0.
        row = (cells[position].strip() for position in positions)
        written += [cell if cell.strip("-") else "0" for cell in row]
    width = len(column_names)
    cell_counts = counts(written, lambda cell: f"{_place(grid, body[cell // width])} of a confusion matrix")
    return _Matrix(cell_counts.reshape(len(row_names), width), row_names, column_names)


def _without_totals(matrix: _Matrix) -> _Matrix:
    """Drops a last column or row that is named as a total and is the sum of the others."""
    cells, row_names, column_names = matrix
    if fold(column_names[-1]) in _TOTALS and (cells[:, :-1].sum(axis=1) == cells[:, -1]).all():
        cells = cells[:, :-1]
        column_names = column_names[:-1]
    if fold(row_names[-1]) in _TOTALS and (cells[:-1].sum(axis=0) == cells[-1]).all():
        cells = cells[:-1]
        row_names = row_names[:-1]
    return _Matrix(cells, row_names, column_names)


def _role_of_rows(grid: Grid, corner_text: str, hints: Hints) -> str:
    """Whether each row is a truth or a prediction, as the corner or the user says."""
    role = role_named(_word_for_rows(corner_text))
    if role is not None and role in _AXES:
        if hints.matrix_rows and hints.matrix_rows != role:
            raise InputError(
                f"{grid.name}: its corner says that each row is a {role}; leave out {keyword('rows')}, or mend it"
            )
        return role
    if hints.matrix_rows:
        return hints.matrix_rows
    raise InputError(
        f"{grid.name}: this confusion matrix does not say which way it lies, and transposed it has "
        f"another cost; say {keyword('rows', 'truth')} or {keyword('rows', 'prediction')}"
    )


def _word_for_rows(corner_text: str) -> str:
    """`truth`, `truth\\prediction` and `prediction → truth ↓` all say that rows are truths. Empty if unclear."""
    if "↓" in corner_text:
        # An arrow stands after its word, unless the corner starts with one.
        if corner_text.strip().startswith(("→", "↓")):
            word = re.search(r"↓([^\\/|→↓]+)", corner_text)
        else:
            word = re.search(r"([^\\/|→↓]*)↓", corner_text)
        return word[1] if word else ""
    # Any other arrow may point along the columns, or from the rows to them.
    if re.search("[→←<>]", corner_text):
        return ""
    return re.split(r"[\\/|]", corner_text)[0]
