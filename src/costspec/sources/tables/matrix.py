"""A confusion matrix with names along both edges."""

import re

import numpy as np

from costspec.data.coded import Coded
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import fold
from costspec.sources.numbers import counts
from costspec.sources.roles import likeness_to_header, role_named
from costspec.sources.tables.base import Hints, Table, known_table
from costspec.sources.tables.grid import Grid

_TOTALS = {"all", "total", "totals", "sum", "grand total"}


def _corner(grid: Grid) -> int:
    """The column of the rows' names: sheets often leave empty ones before it."""
    rows = [grid.columns, *grid.head]
    return next(n for n in range(len(grid.columns)) if any("".join(cells[n : n + 1]).strip() for cells in rows))


def resembles(grid: Grid, hints: Hints) -> bool:
    corner = _corner(grid)
    across = {fold(name) for name in grid.columns[corner + 1 :] if name}
    down = [fold(cells[corner]) for cells in grid.head if len(cells) > corner]
    if hints.columns.keys() & {"truth", "prediction"} or not down or len(set(down)) < len(down):
        return False
    if any(role_named(name) in ("truth", "prediction") for name in across) or likeness_to_header(across) == len(across):
        return False
    cells = [cell.strip() for row in grid.head for cell in row[corner + 1 :]]
    if not all(re.fullmatch(r"[0-9][0-9.,%\s]*|-|", cell) for cell in cells):
        return False
    return bool(across & set(down))


def _said_by(corner: str) -> str | None:
    """`truth`, `truth\\prediction` and `prediction → truth ↓` all say that rows are truths."""
    if down := re.search(r"[^\\/|→↓]*↓", corner):
        # An arrow stands after its word, unless the corner starts with one.
        leading = re.search(r"↓([^\\/|→↓]+)", corner) if corner.strip()[0] in "→↓" else down
        said = role_named(leading[0]) if leading else None
    else:  # any other arrow may point along the columns, or from the rows to them
        said = None if re.search("[→←<>]", corner) else role_named(re.split(r"[\\/|]", corner)[0])
    return said if said in ("truth", "prediction") else None


def _rows_are(grid: Grid, corner: str, hints: Hints) -> str:
    said = _said_by(corner)
    if hints.matrix_rows and said and said != hints.matrix_rows:
        raise InputError(
            f"{grid.name}: its corner says that each row is a {said}; leave out {keyword('rows')}, or mend it"
        )
    if rows := hints.matrix_rows or said:
        return rows
    raise InputError(
        f"{grid.name}: this confusion matrix does not say which way it lies, and transposed it has "
        f"another cost; say {keyword('rows', 'truth')} or {keyword('rows', 'prediction')}"
    )


def read(grid: Grid, hints: Hints) -> Table | None:
    if not resembles(grid, hints):
        return None
    corner, body = _corner(grid), list(grid.body())
    positions = [n for n, name in enumerate(grid.columns) if n > corner and name]
    across, down = [grid.columns[n] for n in positions], [cells[corner].strip() for _, cells in body]
    written = [cells[n].strip().strip("-") or "0" for _, cells in body for n in positions]
    if len(set(down)) < len(down):
        return None  # a table of probabilities that starts with its truths
    table = counts(written, lambda cell: f"{grid.name}, row {body[cell // len(across)][0]} of a confusion matrix")
    table = table.reshape(len(down), len(across))
    if fold(across[-1]) in _TOTALS and (table[:, :-1].sum(axis=1) == table[:, -1]).all():
        table, across = table[:, :-1], across[:-1]
    if fold(down[-1]) in _TOTALS and (table[:-1].sum(axis=0) == table[-1]).all():
        table, down = table[:-1], down[:-1]
    rows, columns = np.indices(table.shape).reshape(2, -1)
    first = _rows_are(grid, grid.columns[corner], hints)
    second = "prediction" if first == "truth" else "truth"
    by_role = {first: Coded(rows, down), second: Coded(columns, across), "count": table.ravel()}
    found = known_table(grid.name, by_role, lambda cell: f"{grid.name}, row {body[cell // len(across)][0]}")
    found.lacks = {"confidence": "a confusion matrix holds no confidences; give the predictions row by row"}
    found.note = f"read as a confusion matrix in which each row is a {first}"
    return found
