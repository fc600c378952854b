"""costspec's own DuckDB connection, and Parquet files, which it reads."""

import glob
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from threading import Lock
from typing import Any

import duckdb
import narwhals as nw
import numpy as np

from costspec.data.coded import Coded
from costspec.data.rows import Locate, Rows
from costspec.errors import InputError
from costspec.sources.files import File, scratch_folder
from costspec.sources.tables.base import Chosen
from costspec.sources.tables.frames import Frame, Result, engine_errors

_TURN = Lock()
# A column is worth coding if at most half of this many first rows are distinct.
_SAMPLED_ROWS = 50_000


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
        running = pool.submit(copy_context().run, work)
        try:
            return running.result()
        finally:
            while not running.done():
                _database().interrupt()
                wait([running], 0.05)


def query_rows(name: str, sql: str) -> list[tuple[Any, ...]]:
    """The rows of a small query about the file with this name."""
    with engine_errors(name):
        return _run(lambda: list(_database().sql(sql).fetchall()))


def literal(text: str) -> str:
    """Text as a string in DuckDB's SQL."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    """A column's name in DuckDB's SQL."""
    return '"' + name.replace('"', '""') + '"'


def path_of(file: File) -> str:
    """The file in DuckDB's SQL: absolute, so that it is no URL; escaped, so that [ and * are no pattern."""
    return literal(glob.escape(str(file.path.resolve())))


class FileQuery(Frame):
    """A query of a file, on costspec's own connection."""

    def __init__(self, name: str, sql: str) -> None:
        with engine_errors(name):
            _run(lambda: Frame.__init__(self, _database().sql(sql), name))

    def run(self, work: Callable[[], Result]) -> Result:
        """In its turn, and so that Ctrl-C stops it."""
        return _run(work)

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """In the file's order."""
        return _run(partial(super().values, columns))

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        """Counted as the file streams by."""
        return _run(partial(super().summarise, chosen, thresholds))

    def _evaluate(self, query: Any) -> list[Any]:
        """Columns with few distinct strings come back as codes, so that no string is copied once per row."""
        relation = query.to_native()
        names_by_column = {
            column: _few_names(relation, column)
            for column, dtype in zip(relation.columns, relation.types, strict=True)
            if str(dtype) == "VARCHAR"
        }
        expressions = [_as_codes(column, names_by_column.get(column)) for column in relation.columns]
        arrays = relation.project(", ".join(expressions)).fetchnumpy()
        values = []
        for column, array in arrays.items():
            names = names_by_column.get(column)
            values.append(Coded(array, names) if names else array)
        return values


def _few_names(relation: Any, column: str) -> list[str] | None:
    if 2 * len(relation.project(column).limit(_SAMPLED_ROWS).distinct().fetchall()) >= _SAMPLED_ROWS:
        return None
    names = [name for (name,) in relation.project(f"coalesce({column}, '')").distinct().fetchall()]
    return None if "\0" in "".join(names) else names


def _as_codes(column: str, names: Sequence[str] | None) -> str:
    if not names:
        return column
    return f"enum_code(CAST(coalesce({column}, '') AS ENUM({', '.join(map(literal, names))}))) AS {column}"


class Parquet(FileQuery):
    """A Parquet file."""

    def __init__(self, file: File) -> None:
        super().__init__(file.name, f"FROM read_parquet({path_of(file)}, hive_partitioning = false)")
        if any(field.dtype == nw.Float32 for field in self.fields.values()):
            self._recover_float16(file)

    def _recover_float16(self, file: File) -> None:
        """DuckDB widens float16 to float32, where its 0.9 is below 0.9."""
        sql = f"SELECT name FROM parquet_schema({path_of(file)}) WHERE logical_type LIKE 'Float16%'"
        leaves = tuple(f".{name}" for (name,) in query_rows(file.name, sql))
        for column, field in self.fields.items():
            if field.dtype == nw.Float32 and f".{column}".endswith(leaves):
                self.fields[column] = field._replace(dtype=nw.Float16)

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """Each at the precision that the file stores."""
        values, locate = super().values(columns)
        stored = []
        for column, cells in zip(columns, values, strict=True):
            stored.append(cells.astype(np.float16) if self.fields[column].dtype == nw.Float16 else cells)
        return stored, locate

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        """In the engine; failing that in memory, which reads "85%" and finds the row of a fault."""
        with suppress(InputError):
            return super().summarise(chosen, thresholds)
        return self.fetch(chosen).rows.grouped(thresholds)
