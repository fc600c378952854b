"""A confusion matrix with names along both edges."""

import re
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Ints
from costspec.data.coded import Coded
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import fold
from costspec.sources.headers import header_key, likeness_to_header, role_named
from costspec.sources.numbers import counts
from costspec.sources.tables.base import Hints, Table, known_table
from costspec.sources.tables.grid import Grid, Header, HeaderFit, NumberedRow

_TOTALS = {"all", "total", "totals", "sum", "grand total"}
_AXES = ("truth", "prediction")
# A number in any style, a dash, or nothing.
_COUNT_CELL = re.compile(r"[0-9][0-9.,%\s]*([eE]\+?[0-9]+)?|-|")


_FEWEST_COUNTS = 0.75
# A word for an axis before or after a name, as in `true_refund` and `refund (predicted)`.
_TAGGED = (
    re.compile(r"(?P<word>[^\W_]+)[\s_:.-]+(?P<name>.+)"),
    re.compile(r"(?P<name>.+?)[\s_:.(-]+(?P<word>[^\W_]+)\)?"),
)


class _Matrix(NamedTuple):
    counts: Ints
    row_names: list[str]
    column_names: list[str]


class _Edges(NamedTuple):
    """Where a grid has the names of its rows, and what it says that its rows are."""

    corner: int
    # The row under the header holds only a word for the rows, as pandas displays a crosstab.
    has_axis_row: bool
    row_role: str | None


def resembles(grid: Grid, hints: Hints) -> bool:
    """Whether the first rows hold numbers, and some name stands on both edges."""
    if hints.columns.keys() & _AXES or not grid.top:
        return False
    corner, has_axis_row, _ = _edges(grid, hints)
    top = grid.top[1:] if has_axis_row else grid.top
    # A few faulty cells are reported later, each with its place.
    are_counts = [_COUNT_CELL.fullmatch(cell.strip()) is not None for cells in top for cell in cells[corner + 1 :]]
    if sum(are_counts) < _FEWEST_COUNTS * len(are_counts):
        return False
    row_names = [cells[corner].strip() for cells in top if len(cells) > corner]
    rows, columns, _ = _untagged(row_names, list(filter(None, grid.columns[corner + 1 :])))
    column_names = set(map(fold, _spelt_as(rows, columns, hints)))
    return not (column_names.isdisjoint(map(fold, rows)) or _has_repeats(rows) or _are_headers(column_names))


def read(grid: Grid, hints: Hints) -> Table | None:
    """The matrix as a table with a row for each of its cells; None for a grid that is no matrix."""
    if not resembles(grid, hints):
        return None
    edges = _edges(grid, hints)
    last_named = max(position for position, column in enumerate(grid.columns) if column)
    body = list(grid.body(0))[1:] if edges.has_axis_row else list(grid.body(0))
    for number, cells in body:
        if len(cells) <= last_named:
            raise grid.wrong_width(number, cells)
    matrix = _matrix_in(grid, body, edges.corner, hints)
    if matrix is None:
        return None
    row_names, column_names, tagged_role = _untagged(matrix.row_names, matrix.column_names)
    matrix = _without_totals(_Matrix(matrix.counts, row_names, _spelt_as(row_names, column_names, hints)), hints)
    row_role = _role_of_rows(grid.name, tagged_role or edges.row_role, hints)
    row_codes, column_codes = np.indices(matrix.counts.shape)
    by_role = {
        row_role: Coded(row_codes.ravel(), matrix.row_names),
        _other(row_role): Coded(column_codes.ravel(), matrix.column_names),
        "count": matrix.counts.ravel(),
    }
    width = len(matrix.column_names)
    table = known_table(grid.name, by_role, lambda cell: _place(grid, body[cell // width]))
    table.lacks = {"confidence": "a confusion matrix holds no confidences; give the predictions row by row"}
    table.note = f"read as a confusion matrix in which each row is a {row_role}"
    table.used_hints = ["rows"]
    return table


def of_rows(name: str, rows: list[list[str]], hints: Hints) -> Table | None:
    """The same from a header and the rows under it."""
    return read(Grid(name, lambda: enumerate(rows), Header(0, rows[0], HeaderFit(0, 0)), "row"), hints)


def _other(axis: str) -> str:
    return "prediction" if axis == "truth" else "truth"


def _axis(word: str) -> str | None:
    role = role_named(word)
    return role if role in _AXES else None


def _edges(grid: Grid, hints: Hints) -> _Edges:
    # Sheets often leave empty columns before the names.
    corner = next(
        position for position in range(len(grid.columns)) if grid.columns[position] or _filled(grid, position)
    )
    # A word for the rows may have a column to itself, beside their names.
    words = set(_filled(grid, corner))
    if len(words) == 1 and (beside := _axis(words.pop())) and len(grid.top) > 1:
        return _Edges(corner + 1, False, beside)
    in_corner = _axis(_word_for_rows(grid.columns[corner]))
    word, *numbers = grid.top[0][corner:] or [""]
    is_name = word.strip() in grid.columns or (hints.is_name is not None and hints.is_name(word))
    if "".join(numbers).strip() or is_name:
        return _Edges(corner, False, in_corner)
    # Above such a row, the corner is the word for the columns.
    return _Edges(corner, True, _axis(word) or (in_corner and _other(in_corner)))


def _filled(grid: Grid, position: int) -> list[str]:
    return [cells[position] for cells in grid.top if position < len(cells) and cells[position].strip()]


def _without_tag(names: list[str]) -> tuple[list[str], str | None]:
    """The names without a word for their axis, if all but a total have one; and that axis."""
    for pattern in _TAGGED:
        matches = {name: pattern.fullmatch(name) for name in names if fold(name) not in _TOTALS}
        bare = {name: match["name"] for name, match in matches.items() if match}
        axes = {match and _axis(match["word"]) for match in matches.values()}
        if len(axes) == 1 and None not in axes:
            return [bare.get(name, name) for name in names], axes.pop()
    return names, None


def _untagged(row_names: list[str], column_names: list[str]) -> tuple[list[str], list[str], str | None]:
    """Both edges without their tags, and what those say that the rows are."""
    rows, row_axis = _without_tag(row_names)
    columns, column_axis = _without_tag(column_names)
    if row_axis == column_axis:
        return row_names, column_names, None
    return rows, columns, row_axis or (column_axis and _other(column_axis))


def _has_repeats(names: list[str]) -> bool:
    return len(set(map(fold, names))) < len(names)


def _are_headers(names: set[str]) -> bool:
    """Whether these head the columns of a table of predictions, and so are no intents."""
    return any(map(_axis, names)) or likeness_to_header(names) == len(names)


def _place(grid: Grid, row: NumberedRow) -> str:
    number, _ = row
    return f"{grid.name}, row {number}"


def _matrix_in(grid: Grid, body: list[NumberedRow], corner: int, hints: Hints) -> _Matrix | None:
    row_names = [cells[corner].strip() for _, cells in body]
    if len(set(row_names)) < len(row_names):
        return None  # a table of probabilities that starts with its truths
    positions = [position for position in range(corner + 1, len(grid.columns)) if grid.columns[position]]
    column_names = [grid.columns[position] for position in positions]
    written = []
    for _, cells in body:
        # A dash or an empty cell is 0.
        row = (cells[position].strip() for position in positions)
        written += [cell if cell.strip("-") else "0" for cell in row]
    if hints.names_only:
        written = [cell if cell.isdecimal() else "0" for cell in written]
    width = len(column_names)
    cell_counts = counts(written, lambda cell: f"{_place(grid, body[cell // width])} of a confusion matrix")
    return _Matrix(cell_counts.reshape(len(row_names), width), row_names, column_names)


def _spelt_as(row_names: list[str], column_names: list[str], hints: Hints) -> list[str]:
    """R and SQL change the punctuation of a name that heads a column, and R puts an X before a number."""
    by_key = {header_key(name): name for name in row_names}
    by_key |= {f"x{name}": name for name in row_names if name.isdecimal()}
    if len(set(by_key.values())) < len(row_names):
        return column_names
    is_name = hints.is_name or row_names.__contains__
    return [name if is_name(name) else by_key.get(header_key(name), name) for name in column_names]


def _without_totals(matrix: _Matrix, hints: Hints) -> _Matrix:
    """Drops a first or last column, and such a row, that is the sum of the others and is not named after a class."""
    cells, row_names, column_names = matrix
    cells, column_names = _without_total(cells, column_names, row_names, hints)
    transposed, row_names = _without_total(cells.T, row_names, column_names, hints)
    return _Matrix(transposed.T, row_names, column_names)


def _without_total(cells: Ints, names: list[str], other_edge: list[str], hints: Hints) -> tuple[Ints, list[str]]:
    is_class = hints.is_name or other_edge.__contains__
    for position in (len(names) - 1, 0):
        is_no_class = fold(names[position]) in _TOTALS or (len(names) > 2 and not is_class(names[position]))
        if is_no_class and (2 * cells[:, position] == cells.sum(axis=1)).all():
            return np.delete(cells, position, axis=1), names[:position] + names[position + 1 :]
    return cells, names


def _role_of_rows(name: str, written: str | None, hints: Hints) -> str:
    """Whether each row is a truth or a prediction, as the matrix or the user says."""
    if written and hints.matrix_rows and hints.matrix_rows != written:
        raise InputError(
            f"{name}: its corner says that each row is a {written}; leave out {keyword('rows')}, or mend it"
        )
    role = written or hints.matrix_rows
    if role is not None:
        return role
    if hints.names_only:
        return "truth"
    raise InputError(
        f"{name}: this confusion matrix does not say which way it lies, and transposed it has another cost; "
        f"say {keyword('rows', 'truth')}, as scikit-learn has it, or {keyword('rows', 'prediction')}"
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
