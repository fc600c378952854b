"""From a path or a data frame to its tables."""

import glob
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from costspec.errors import InputError
from costspec.sources.files import File
from costspec.sources.tables import delimited, npy, rasa, records, spreadsheet, training
from costspec.sources.tables.base import Hints, MemoryTable, Table

# How files in other formats start. Without these, they would be read as CSV.
_FOREIGN_SIGNATURES = (
    b"%PDF",
    b"\x80\x04",  # pickle
    b"\x80\x05",  # pickle
    b"\x89PNG",
    b"\xff\xd8\xff",  # JPEG
    b"SQLite",
    b"ARROW1",
    b"BZh",  # bzip2
    b"\xfd7zXZ",
)
_MARKUP_STARTS = (b"<?xml", b"<html", b"<!doc")
# Hidden files, Spark's _SUCCESS and Excel's lock files.
_IGNORED_PREFIXES = (".", "_", "~$")


def _parquet(file: File, hints: Hints) -> Table | None:
    if not file.head.startswith(b"PAR1"):
        return None
    from costspec.sources.tables.duck import Parquet

    return Parquet(file)


READERS: tuple[Callable[[File, Hints], Table | None], ...] = (
    _parquet,
    spreadsheet.read,
    npy.read,
    training.read,
    records.read,
)


def open_file(file: File, hints: Hints) -> Table:
    """The table in a file, by the first reader that knows its format; failing that, as CSV."""
    is_markup = file.head.lstrip()[:5].lower() in _MARKUP_STARTS
    if is_markup or file.head.startswith(_FOREIGN_SIGNATURES):
        raise InputError(f"{file.name}: an unknown format; export CSV, TSV, JSON, JSON Lines, Parquet or xlsx")
    for read in READERS:
        table = read(file, hints)
        if table is not None:
            return table
    return delimited.read(file, hints)


def paths_of(name: str) -> list[str]:
    """What a name stands for: itself if it exists, else `a+b`, else a pattern."""
    if os.path.isdir(name) and rasa.folder_of(Path(name)) is None and training.read_folder(Path(name)) is None:
        return _files_in(name)
    if name == "-" or os.path.exists(name) or "\0" in name:
        return [name]
    parts = name.split("+")
    if len(parts) > 1 and os.path.exists(parts[0]):
        return _paths_of_each(parts)
    if "*" in name:
        # A bracket stands for itself.
        matches = glob.glob(name.replace("[", "[[]"))
        if matches:
            return sorted(matches)
    return [name]


def _paths_of_each(names: Iterable[str | os.PathLike[str]]) -> list[str]:
    paths = []
    for name in names:
        paths += paths_of(os.fspath(name))
    return paths


def _files_in(folder: str) -> list[str]:
    paths = sorted(path for path in Path(folder).iterdir() if not path.name.startswith(_IGNORED_PREFIXES))
    if not paths or any(path.is_dir() for path in paths):
        raise InputError(f"{folder}: give a folder that holds only the predictions files, or a pattern for them")
    return [str(path) for path in paths]


def open_tables(data: Any, hints: Hints) -> list[Table]:
    """The tables of a path, a list of paths, a mapping of columns or a data frame."""
    if isinstance(data, Table):
        return [data]
    if isinstance(data, list | tuple) and data and all(isinstance(part, str | os.PathLike) for part in data):
        return _open_paths(_paths_of_each(data), hints)
    if isinstance(data, str | os.PathLike):
        return _open_paths(paths_of(os.fspath(data)), hints)
    if isinstance(data, Mapping):
        return [MemoryTable("the columns", {str(name): values for name, values in data.items()})]
    if not hasattr(type(data), "columns"):
        raise InputError(f"expected a path or a data frame, not a {type(data).__name__}; for arrays use score()")
    from costspec.sources.tables.frames import Frame

    return [Frame(data)]


def _open_paths(paths: list[str], hints: Hints) -> list[Table]:
    # Two files of one Rasa folder stand for that folder once.
    folders_and_files = dict.fromkeys(rasa.folder_of(Path(path)) or path for path in paths)
    tables = []
    for source in folders_and_files:
        if isinstance(source, Path):
            tables.append(rasa.read(source))
        else:
            tables.append(training.read_folder(Path(source)) or open_file(File(source), hints))
    return tables
