"""A file, a folder or a zip, behind one face."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from costspec.errors import InputError
from costspec.sources.archives import open_zip
from costspec.sources.documents import json_values, yaml_value
from costspec.sources.files import File, decode

MAX_EXPORT_BYTES = 200_000_000
_MAX_MEMBERS = 200_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


class Export:
    def __init__(self, name: str) -> None:
        """`path#part` chooses a column or a config."""
        path, _, part = (name, "", "") if os.path.exists(name) or "#" not in name else name.rpartition("#")
        self.name, self.part = path, part or None
        self.file = None if os.path.isdir(path) else File(path)
        self._zip = None
        if self.file and self.file.head.startswith(b"PK\x03\x04") and self.file.suffix not in _WORKBOOKS:
            self._zip = open_zip(self.file, MAX_EXPORT_BYTES)
        self.is_bundle = self.file is None or self._zip is not None

    def close(self) -> None:
        if self._zip:
            self._zip.close()

    @cached_property
    def _members(self) -> list[str]:
        if self._zip:
            return sorted(name for name in self._zip.namelist() if not name.startswith("__MACOSX/"))
        found: list[str] = []
        for folder, folders, files in os.walk(self.name) if self.is_bundle else ():
            folders[:] = [name for name in folders if not name.startswith(".")]
            found += (Path(folder, name).relative_to(self.name).as_posix() for name in files)
            if len(found) > _MAX_MEMBERS:
                raise InputError(f"{self.name}: more than {_MAX_MEMBERS:,} files; name the export's own folder")
        return sorted(found)

    def members(self, *patterns: str) -> list[str]:
        """The files whose paths end in one of these patterns. The folder's own name counts."""
        top = PurePosixPath(Path(self.name).resolve().name)
        return [name for name in self._members if any((top / name).match(pattern) for pattern in patterns)]

    def documents(self, members: Iterable[str]) -> Iterator[Any]:
        return (_parse(self._text_of(member), f"{self.name}/{member}") for member in members)

    def _text_of(self, member: str) -> str:
        name = f"{self.name}/{member}"
        if self._zip is None:
            return decode(File(name).data(MAX_EXPORT_BYTES), name)
        try:
            return decode(self._zip.read(member), name)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError):
            raise InputError(f"{name}: damaged or encrypted; export the zip again") from None

    @cached_property
    def text(self) -> str:
        return decode(self.file.data(MAX_EXPORT_BYTES), self.name) if self.file else ""

    @cached_property
    def document(self) -> Any:
        """A single JSON, YAML or Markdown file as data; None for anything else."""
        if self.file is None or self.is_bundle:
            return None
        if self.file.suffix in (".json", ".yml", ".yaml", ".md"):
            return _parse(self.text, self.name.removesuffix(".gz"))
        start = self.file.head.lstrip(b"\xef\xbb\xbf \r\n\t")
        is_json = self.file.suffix in ("", ".txt") and start[:1] in (b"[", b"{") and start[1:].lstrip()[:1] == b'"'
        return _parse(self.text, self.name) if is_json else None


def _parse(text: str, name: str) -> Any:
    if name.lower().endswith(".md"):
        _, found, rest = text.partition("---")
        return yaml_value(rest.partition("\n---")[0], name) if found and text.lstrip().startswith("---") else {}
    if name.lower().endswith((".yml", ".yaml")):
        return yaml_value(text, name)
    values, _ = json_values(text, name)
    return values[0] if len(values) == 1 else None


def names_in(items: Any, key: str) -> list[str] | None:
    """Each item's `key`, where `items` is a list of objects that all have one."""
    if isinstance(items, list) and all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items):
        return [item[key] for item in items] or None
    return None
