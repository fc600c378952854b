"""Large CSV and JSON Lines files, which DuckDB streams as long as they are clean."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from costspec.data.rows import Locate, Rows
from costspec.errors import InputError
from costspec.sources.files import File
from costspec.sources.tables.base import Chosen, Fetched, Table
from costspec.sources.tables.duck import FileQuery, identifier, literal, path_of, query_rows
from costspec.sources.tables.frames import Frame
from costspec.sources.tables.grid import Grid

_MOST_SHAPES = 5000


class Streamed(Table):
    """A file in DuckDB's hands. At the first oddity the careful reader takes over, and has the last word."""

    may_be_untidy = True

    def __init__(
        self, file: File, columns: Sequence[str], select: Callable[[Chosen], str], careful: Callable[[], Table]
    ) -> None:
        self.name = file.name
        self.columns = columns
        self._select = select
        self._make_careful = careful

    @cached_property
    def careful(self) -> Table:
        """The same file, read by Python."""
        return self._make_careful()

    def _query(self, chosen: Chosen) -> Frame:
        """Its columns are named by their roles."""
        return FileQuery(self.name, self._select(chosen))

    def frame(self, chosen: Chosen) -> tuple[Frame, Chosen] | None:
        """The query, unless the file has proved untidy."""
        if "careful" in vars(self):
            return None
        return self._query(chosen), _by_role(chosen)

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        """Counted as the file streams by."""
        with suppress(InputError):
            rows = self._query(chosen).summarise(_by_role(chosen), thresholds)
            if len(rows) and _has_no_empty_row(rows):
                return rows
        return self.careful.summarise(chosen, thresholds)

    def fetch(self, chosen: Chosen, score_columns: Sequence[str] = ()) -> Fetched:
        """Every row, with names as codes."""
        scores = {f"score{position}": column for position, column in enumerate(score_columns)}
        with suppress(InputError):
            fetched = self._query({**chosen, **scores}).fetch(_by_role(chosen), list(scores))
            complete = not any(np.isnan(column).any() for column in fetched.scores)
            if complete and (len(fetched.rows) or scores) and _has_no_empty_row(fetched.rows):
                return fetched
        return self.careful.fetch(chosen, score_columns)

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """By the careful reader, since the engine needs each column's role."""
        return self.careful.values(columns)


def _by_role(chosen: Chosen) -> Chosen:
    return {role: role for role in chosen}


def _has_no_empty_row(rows: Rows) -> bool:
    """An empty first name may be an all-empty row, which only the careful reader can tell."""
    column = next(iter(rows.names.values()), None)
    if column is None:
        return True
    empty = np.array([not (name or "").strip() for name in column.names], np.bool_)
    return not (empty.any() and empty[column.codes].any())


def _is_number(role: str) -> bool:
    return role == "confidence" or role.startswith("score")


def _source(file: File) -> str:
    compression = "gzip" if file.gzipped else "uncompressed"
    return f"{path_of(file)}, hive_partitioning = false, compression = '{compression}'"


def stream_csv(file: File, head: Grid, separator: str, careful: Callable[[], Table]) -> Table:
    """The file whose first rows are `head`."""

    def select(chosen: Chosen) -> str:
        positions = {role: head.columns.index(column) for role, column in chosen.items()}
        numeric = {position for role, position in positions.items() if _is_number(role)}
        has_commas = any("," in cell for cells in head.head for n, cell in enumerate(cells) if n in numeric)
        point = "," if has_commas and separator != "," else "."
        types = ", ".join(f"c{n}: '{'DOUBLE' if n in numeric else 'VARCHAR'}'" for n in range(len(head.columns)))
        return (
            f"SELECT {', '.join(f'c{position} AS {identifier(role)}' for role, position in positions.items())} "
            f"FROM read_csv({_source(file)}, columns = {{{types}}}, auto_detect = false, "
            f"header = true, skip = {head.header_line - 1}, delim = {literal(separator)}, quote = '\"', "
            f"escape = '\"', strict_mode = true, decimal_separator = '{point}')"
        )

    # DuckDB skips records, not lines, and takes the file's first line break for its style. Both can lose rows.
    if not head.head or not head.starts_plainly:
        return careful()
    return Streamed(file, head.columns, select, careful)


def _json_lines(file: File) -> str:
    return f"read_ndjson_objects({_source(file)})"


def json_shapes(file: File) -> str | None:
    """One line for each list of keys in the whole file, since a key may first appear anywhere."""
    sql = f"SELECT any_value(json) FROM {_json_lines(file)} GROUP BY json_keys(json) LIMIT {_MOST_SHAPES}"
    examples = [line for (line,) in query_rows(file.name, sql)]
    return "\n".join(sorted(examples)) if len(examples) < _MOST_SHAPES else None


def _json_field(role: str, position: int) -> str:
    value = f"cells[{position}]"
    if _is_number(role):
        return f"CAST({value} AS DOUBLE) AS {role}"
    # A list, an object, or the bare NaN that Python writes, would pass for a name here.
    odd = f"{value} = 'NaN' OR prefix({value}, '[') OR prefix({value}, '{{')"
    return f"CASE WHEN {odd} THEN error('no name') ELSE {value} END AS {identifier(role)}"


def _json_pointer(path: Sequence[str]) -> str:
    return literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path))


def stream_json_lines(file: File, paths: dict[str, tuple[str, ...]], careful: Callable[[], Table]) -> Table:
    """The file whose columns lie at these paths of keys."""

    def select(chosen: Chosen) -> str:
        pointers = ", ".join(_json_pointer(paths[column]) for column in chosen.values())
        fields = ", ".join(_json_field(role, position) for position, role in enumerate(chosen, 1))
        cells = f"SELECT json_extract_string(json, [{pointers}]) AS cells FROM {_json_lines(file)}"
        return f"SELECT {fields} FROM ({cells})"

    return Streamed(file, list(paths), select, careful)
