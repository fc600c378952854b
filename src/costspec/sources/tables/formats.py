"""From a path or a data frame to its tables."""

import glob
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from costspec.errors import InputError
from costspec.sources.files import File
from costspec.sources.tables import delimited, npy, rasa, records, spreadsheet, training
from costspec.sources.tables.base import Hints, MemoryTable, Table

_FOREIGN = (b"%PDF", b"\x80\x04", b"\x80\x05", b"\x89PNG", b"\xff\xd8\xff", b"SQLite", b"ARROW1", b"BZh", b"\xfd7zXZ")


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
    if file.head.startswith(_FOREIGN) or file.head.lstrip()[:5].lower() in (b"<?xml", b"<html", b"<!doc"):
        raise InputError(f"{file.name}: an unknown format; export CSV, TSV, JSON, JSON Lines, Parquet or xlsx")
    return next(filter(None, (read(file, hints) for read in READERS)), None) or delimited.read(file, hints)


def paths_of(name: str) -> list[str]:
    """What a name stands for: itself if it exists, else `a+b`, else a pattern."""
    if os.path.isdir(name) and not rasa.folder_of(Path(name)):
        inside = sorted(path for path in Path(name).iterdir() if not path.name.startswith((".", "_", "~$")))
        if not inside or any(path.is_dir() for path in inside):
            raise InputError(f"{name}: give a folder that holds only the predictions files, or a pattern for them")
        return list(map(str, inside))
    if name == "-" or os.path.exists(name) or "\0" in name:
        return [name]
    if "+" in name and os.path.exists(name.split("+")[0]):
        return [path for part in name.split("+") for path in paths_of(part)]
    return ("*" in name and sorted(glob.glob(name.replace("[", "[[]")))) or [name]


def open_tables(data: Any, hints: Hints) -> list[Table]:
    if isinstance(data, Table):
        return [data]
    if isinstance(data, list | tuple) and data and all(isinstance(part, str | os.PathLike) for part in data):
        return _open_paths([path for part in data for path in paths_of(os.fspath(part))], hints)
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
    sources = dict.fromkeys(rasa.folder_of(Path(path)) or path for path in paths)
    return [rasa.read(source) if isinstance(source, Path) else open_file(File(source), hints) for source in sources]
