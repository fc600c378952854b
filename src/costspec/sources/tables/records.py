"""JSON and JSON Lines. A nested field is a column named by its path: `intent_prediction.name`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from costspec.data.rows import Locate
from costspec.errors import InputError
from costspec.language.diagnostics import Source
from costspec.language.words import quote
from costspec.sources.documents import Repeats, dig, json_values
from costspec.sources.files import File
from costspec.sources.roles import likeness_to_header
from costspec.sources.tables.base import Hints, Table
from costspec.sources.tables.large import utf8_head

Paths = dict[str, tuple[str, ...]]

_MAX_NESTING = 6


def _leaves(record: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < _MAX_NESTING:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key)


def _paths(records: Sequence[dict[str, Any]]) -> Paths:
    paths = dict.fromkeys(path for record in records for path in _leaves(record))
    parents = {path[:end] for path in paths for end in range(len(path))}
    # A null in place of an object is no column of its own.
    return {".".join(path): path for path in paths if path not in parents}


def _as_record(item: Any) -> Any:
    """Hugging Face's `top_k` output is a list of {label, score}; a bare value is a label."""
    if isinstance(item, list) and item and all(isinstance(dig(entry, "score"), int | float) for entry in item):
        return max(item, key=lambda entry: entry["score"])
    return item if isinstance(item, dict | list) else {"label": item}


def _unwrap(document: Any, name: str, hints: Hints) -> list[Any]:
    """The records of one JSON document, in any of the layouts that pandas and APIs write."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    for entries in (document, *document.values()):
        if isinstance(entries, Repeats):
            raise InputError(f"{name}: the key {quote(entries.repeated)} is given twice; keep one")
    if isinstance(header := document.get("columns"), list) and isinstance(rows := document.get("data"), list):
        return [dict(zip(map(str, header), row, strict=True)) if _is_row(row, header) else [] for row in rows]
    values = list(document.values())
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise InputError(f"{name}: its lists differ in length; give one of each per message")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if likeness_to_header(document, hints.columns.values()) == 0:
            return [{"id": key, **record} for key, record in document.items()]
        keys = dict.fromkeys(key for column in values for key in column)
        return [{column: cells.get(key) for column, cells in document.items()} for key in keys]
    return [document]


def _is_row(row: Any, header: list[Any]) -> bool:
    return isinstance(row, list) and len(row) == len(header)


class Records(Table):
    def __init__(self, name: str, text: str, hints: Hints) -> None:
        self.name = name
        values, offsets = json_values(text, name)
        self._records = list(map(_as_record, _unwrap(values[0], name, hints) if len(values) == 1 else values))
        self._locate: Locate = lambda row: (
            f"{name}, record {row + 1:,}"
            if len(values) == 1
            else f"{name}, line {Source(name, text).place_at(offsets[row]).line:,}"
        )
        for row, record in enumerate(self._records):
            if not isinstance(record, dict):
                raise InputError(f"{self._locate(row)}: not an object; give one object per message")
            if isinstance(record, Repeats):
                raise InputError(f"{self._locate(row)}: {quote(record.repeated)} is given twice; keep one")
        if not self._records:
            raise InputError(f"{name}: it holds no rows; is this the right file?")
        self.paths = _paths(self._records)
        self.columns = list(self.paths)

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        return [self._column(column) for column in columns], self._locate

    def _column(self, column: str) -> list[Any]:
        cells: list[Any] = self._records
        for key in self.paths[column]:
            self._require(cells, dict | None, column)
            cells = [None if cell is None else cell.get(key) for cell in cells]
        self._require(cells, str | int | float | None, column)
        return cells

    def _require(self, cells: list[Any], allowed: Any, column: str) -> None:
        if not all(issubclass(kind, allowed) for kind in set(map(type, cells))):
            row = next(row for row, cell in enumerate(cells) if not isinstance(cell, allowed))
            raise InputError(f"{self._locate(row)}: {quote(column)} is not a single value here; mend the record")


def looks_like_json(file: File) -> bool:
    if file.suffix in (".json", ".jsonl", ".ndjson"):
        return True
    start = file.head[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return bool(re.match(rb'\s*(\{\s*"|\[\s*[\[{"])', start))


def read(file: File, hints: Hints) -> Table | None:
    if not looks_like_json(file):
        return None

    def carefully() -> Table:
        return Records(file.name, file.text(), hints)

    head = utf8_head(file)
    if head and head.count("\n") > 1 and all(line[:1] in "{" for line in head.splitlines()):
        with suppress(InputError):
            from costspec.sources.tables.streamed import json_shapes, stream_json_lines

            if examples := json_shapes(file):
                return stream_json_lines(file, Records(file.name, head + examples, hints).paths, carefully)
    return carefully()
