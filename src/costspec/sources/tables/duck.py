"""Files that DuckDB reads: Parquet, and large CSV and JSON Lines files as long as they are clean."""

import glob
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import duckdb
import numpy as np

from costspec.errors import InputError
from costspec.sources.columns import Locate
from costspec.sources.files import File, scratch_folder
from costspec.sources.rows import Rows
from costspec.sources.tables.base import Chosen, Table
from costspec.sources.tables.frames import Frame, engine_errors
from costspec.sources.tables.grid import Grid


@cache
def _database() -> Any:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": scratch_folder(),
        }
    )
    connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
    return connection


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _source(file: File) -> str:
    # Absolute, so that it is no URL; escaped, so that [ and * are no pattern.
    return f"{_text(glob.escape(str(file.path.resolve())))}, hive_partitioning = false"


def _compression(file: File) -> str:
    return f"compression = '{'gzip' if file.gzipped else 'uncompressed'}'"


class Streamed(Table):
    """A file in DuckDB's hands. At the first oddity the careful reader takes over, and has the last word."""

    is_text = True

    def __init__(
        self, file: File, columns: Sequence[str], select: Callable[[Chosen], str], careful: Callable[[], Table]
    ) -> None:
        self.name, self.columns = file.name, columns
        self._select, self._make_careful = select, careful

    @cached_property
    def careful(self) -> Table:
        return self._make_careful()

    def frame(self, chosen: Chosen) -> tuple[Frame, Chosen]:
        with engine_errors(self.name):
            return Frame(_database().sql(self._select(chosen)), self.name), {role: role for role in chosen}

    def _quickly(self, chosen: Chosen, read: Callable[[Frame, Chosen], Rows]) -> Rows | None:
        with suppress(InputError):
            rows = read(*self.frame(chosen))
            return rows if is_tidy(rows) else None
        return None

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        rows = self._quickly(chosen, lambda frame, roles: frame.summarise(roles, thresholds))
        return self.careful.summarise(chosen, thresholds) if rows is None else rows

    def fetch(self, chosen: Chosen) -> Rows:
        rows = self._quickly(chosen, Frame.fetch)
        return self.careful.fetch(chosen) if rows is None else rows

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        with suppress(InputError):
            frame, roles = self.frame({f"score{position}": column for position, column in enumerate(columns)})
            values, locate = frame.values(list(roles))
            if not any(np.isnan(column).any() for column in values):
                return values, locate
        return self.careful.values(columns)


def is_tidy(rows: Rows) -> bool:
    """An empty first name may be an all-empty row, which only the careful reader can tell."""
    column = next(iter(rows.names.values()), None)
    if column is None:
        return False
    empty = np.array([not (name or "").strip() for name in column.names], np.bool_)
    return not (empty.any() and empty[column.codes].any())


def _is_number(role: str) -> bool:
    return role == "confidence" or role.startswith("score")


def stream_csv(file: File, head: Grid, separator: str, careful: Callable[[], Table]) -> Table:
    def select(chosen: Chosen) -> str:
        position = {role: head.columns.index(column) for role, column in chosen.items()}
        numeric = {position[role] for role in chosen if _is_number(role)}
        comma = any("," in "".join(cells[n : n + 1]) for cells in head.head for n in numeric)
        types = ", ".join(f"c{n}: '{'DOUBLE' if n in numeric else 'VARCHAR'}'" for n in range(len(head.columns)))
        return (
            f"SELECT {', '.join(f'c{n} AS {_identifier(role)}' for role, n in position.items())} "
            f"FROM read_csv({_source(file)}, {_compression(file)}, columns = {{{types}}}, auto_detect = false, "
            f"header = true, skip = {head.header_line - 1}, delim = {_text(separator)}, quote = '\"', "
            f"escape = '\"', strict_mode = true, decimal_separator = '{',' if comma and separator != ',' else '.'}')"
        )

    return Streamed(file, head.columns, select, careful)


def stream_json_lines(file: File, paths: dict[str, tuple[str, ...]], careful: Callable[[], Table]) -> Table:
    def field(role: str, column: str) -> str:
        pointer = _text("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in paths[column]))
        value = f"json_extract_string(json, {pointer})"
        if _is_number(role):
            return f"CAST({value} AS DOUBLE) AS {role}"
        # A list or an object would come back as its JSON text, and pass for an unknown name.
        checked = f"CASE WHEN {value}[1] IN ('[', '{{') THEN error('not a name') ELSE {value} END"
        return f"{checked} AS {_identifier(role)}"

    def select(chosen: Chosen) -> str:
        fields = ", ".join(field(role, column) for role, column in chosen.items())
        return f"SELECT {fields} FROM read_ndjson_objects({_source(file)}, {_compression(file)})"

    return Streamed(file, list(paths), select, careful)


class Parquet(Frame):
    def __init__(self, file: File) -> None:
        with engine_errors(file.name):
            super().__init__(_database().sql(f"FROM read_parquet({_source(file)})"), file.name)

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        with suppress(InputError):
            return super().summarise(chosen, thresholds)
        return self.fetch(chosen).grouped(thresholds)  # reads "85%", and finds the row of a fault
