"""costspec's own DuckDB connection."""

import glob
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from costspec.sources.files import File, scratch_folder

Result = TypeVar("Result")

_TURN = Lock()


class QueryError(Exception):
    """DuckDB gave up. Whoever wrote the query knows what to make of that."""


@cache
def _database() -> Any:
    import duckdb

    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": scratch_folder(_database),
        }
    )
    connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
    return connection


def run(work: Callable[[Any], Result]) -> Result:
    """Work on the connection: one at a time, and on another thread, since DuckDB can miss a Ctrl-C in a long task."""
    import duckdb

    with _TURN, ThreadPoolExecutor(1) as pool:
        running = pool.submit(work, _database())
        try:
            return running.result()
        except (duckdb.Error, UnicodeError) as error:
            raise QueryError(str(error).strip().split("\n")[0]) from error
        finally:
            while not running.done():
                _database().interrupt()
                wait([running], 0.05)


def query_columns(sql: str) -> dict[str, Any]:
    """A query's result, as an array for each column."""
    return run(lambda database: dict(database.execute(sql).fetchnumpy()))


def query_rows(sql: str) -> list[tuple[Any, ...]]:
    """The rows of a small query."""
    return run(lambda database: list(database.execute(sql).fetchall()))


def literal(text: str) -> str:
    """Text as a string in DuckDB's SQL."""
    quoted = "'" + text.replace("'", "''") + "'"
    return quoted.replace("\0", "' || chr(0) || '")


def identifier(name: str) -> str:
    """A column's name in DuckDB's SQL."""
    return '"' + name.replace('"', '""') + '"'


def path_of(path: Path) -> str:
    """A file in DuckDB's SQL: absolute, so that it is no URL; escaped, so that [ and * are no pattern."""
    return literal(glob.escape(str(path.resolve())))


def text_source(file: File, path: Path) -> str:
    """The arguments that name a text file, or its copy, which is never packed."""
    compression = "gzip" if file.gzipped and path == file.path else "uncompressed"
    return f"{path_of(path)}, hive_partitioning = false, compression = '{compression}'"
