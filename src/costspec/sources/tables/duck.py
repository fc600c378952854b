"""Files that DuckDB reads: Parquet, and large CSV and JSON Lines files as long as they are clean."""

import glob
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, cached_property, partial
from threading import Lock
from typing import Any, TypeVar

import duckdb
import numpy as np

from costspec.errors import InputError
from costspec.sources.columns import Locate
from costspec.sources.files import File, scratch_folder
from costspec.sources.pairing import Aligned
from costspec.sources.rows import Rows
from costspec.sources.tables.base import Chosen, Table
from costspec.sources.tables.frames import Frame, duckdb_text, engine_errors
from costspec.sources.tables.grid import Grid

Result = TypeVar("Result")

_MOST_SHAPES = 5000
_TURN = Lock()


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


def _run(work: Callable[[], Result]) -> Result:
    """One query at a time, on another thread: DuckDB can miss a Ctrl-C in the middle of a long task."""
    with _TURN, ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            return running.result()
        finally:
            while not running.done():
                _database().interrupt()
                wait([running], 0.05)


class _Query(Frame):
    """A frame on costspec's own connection."""

    def __init__(self, name: str, sql: str) -> None:
        with engine_errors(name):
            _run(lambda: Frame.__init__(self, _database().sql(sql), name))

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        return _run(partial(super().values, columns))

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        return _run(partial(super().summarise, chosen, thresholds))

    def join(self, *arguments: Any, **named: Any) -> Aligned:
        return _run(partial(super().join, *arguments, **named))


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _source(file: File) -> str:
    # Absolute, so that it is no URL; escaped, so that [ and * are no pattern.
    return f"{duckdb_text(glob.escape(str(file.path.resolve())))}, hive_partitioning = false"


def _compression(file: File) -> str:
    return f"compression = '{'gzip' if file.gzipped else 'uncompressed'}'"


class Streamed(Table):
    """A file in DuckDB's hands. At the first oddity the careful reader takes over, and has the last word."""

    may_be_untidy = True

    def __init__(
        self, file: File, columns: Sequence[str], select: Callable[[Chosen], str], careful: Callable[[], Table]
    ) -> None:
        self.name, self.columns = file.name, columns
        self._select, self._make_careful = select, careful

    @cached_property
    def careful(self) -> Table:
        return self._make_careful()

    def frame(self, chosen: Chosen) -> tuple[Frame, Chosen] | None:
        return None if "careful" in vars(self) else self._frame(chosen)

    def _frame(self, chosen: Chosen) -> tuple[Frame, Chosen]:
        return _Query(self.name, self._select(chosen)), {role: role for role in chosen}

    def _quickly(self, chosen: Chosen, read: Callable[[Frame, Chosen], Rows]) -> Rows | None:
        with suppress(InputError):
            rows = read(*self._frame(chosen))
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
            frame, roles = self._frame({f"score{position}": column for position, column in enumerate(columns)})
            values, locate = frame.values(list(roles))
            if not any(np.ma.is_masked(column) or np.isnan(column).any() for column in values):
                return values, locate
        return self.careful.values(columns)


def is_tidy(rows: Rows) -> bool:
    """An empty first name may be an all-empty row, which only the careful reader can tell."""
    column = next(iter(rows.names.values()), None)
    if column is None or not len(rows):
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
            f"header = true, skip = {head.header_line - 1}, delim = {duckdb_text(separator)}, quote = '\"', "
            f"escape = '\"', strict_mode = true, decimal_separator = '{',' if comma and separator != ',' else '.'}')"
        )

    # DuckDB skips records, not lines, and takes the file's first line break for its style. Both can lose rows.
    if not head.head or not head.starts_plainly:
        return careful()
    return Streamed(file, head.columns, select, careful)


def _json_lines(file: File) -> str:
    return f"read_ndjson_objects({_source(file)}, {_compression(file)})"


def json_shapes(file: File) -> str | None:
    """One line for each list of keys in the whole file, since a key may first appear anywhere."""
    query = f"SELECT any_value(json) FROM {_json_lines(file)} GROUP BY json_keys(json) LIMIT {_MOST_SHAPES}"
    with engine_errors(file.name):
        examples = [line for (line,) in _run(lambda: _database().sql(query).fetchall())]
    return "\n".join(sorted(examples)) if len(examples) < _MOST_SHAPES else None


def stream_json_lines(file: File, paths: dict[str, tuple[str, ...]], careful: Callable[[], Table]) -> Table:
    def field(role: str, position: int) -> str:
        value = f"cells[{position}]"
        if _is_number(role):
            return f"CAST({value} AS DOUBLE) AS {role}"
        # A list, an object, or the bare NaN that Python writes, would pass for a name here.
        odd = f"{value} = 'NaN' OR prefix({value}, '[') OR prefix({value}, '{{')"
        return f"CASE WHEN {odd} THEN error('no name') ELSE {value} END AS {_identifier(role)}"

    def select(chosen: Chosen) -> str:
        steps = ([key.replace("~", "~0").replace("/", "~1") for key in paths[column]] for column in chosen.values())
        pointers = ", ".join(duckdb_text("/" + "/".join(keys)) for keys in steps)
        fields = ", ".join(field(role, position) for position, role in enumerate(chosen, 1))
        return (
            f"SELECT {fields} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells FROM {_json_lines(file)})"
        )

    return Streamed(file, list(paths), select, careful)


class Parquet(_Query):
    def __init__(self, file: File) -> None:
        super().__init__(file.name, f"FROM read_parquet({_source(file)})")

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        with suppress(InputError):
            return super().summarise(chosen, thresholds)
        return self.fetch(chosen).grouped(thresholds)  # reads "85%", and finds the row of a fault
