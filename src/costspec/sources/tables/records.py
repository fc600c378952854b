"""JSON and JSON Lines. A nested field is a column named by its path: `intent_prediction.name`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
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

KeyPath = tuple[str, ...]
"""The keys that lead from a record to one of its values."""

_MAX_NESTING = 6
_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*[\[{"])')


def read(file: File, hints: Hints) -> Table | None:
    """One JSON document, or a record on each line. A large file of lines is streamed."""
    if not _looks_like_json(file):
        return None

    def carefully() -> Table:
        return Records(file.name, file.text(), hints)

    head = utf8_head(file)
    if head and _has_an_object_per_line(head):
        with suppress(InputError):
            from costspec.sources.tables.streamed import json_shapes, stream_json_lines

            examples = json_shapes(file)
            if examples:
                sample = Records(file.name, head + examples, hints)
                return stream_json_lines(file, sample.paths, carefully)
    return carefully()


def _looks_like_json(file: File) -> bool:
    if file.suffix in (".json", ".jsonl", ".ndjson"):
        return True
    # Without zero bytes and a byte order mark, UTF-16 starts as UTF-8 does.
    start = file.head[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return _JSON_START.match(start) is not None


def _has_an_object_per_line(head: str) -> bool:
    return head.count("\n") > 1 and all(line.startswith("{") for line in head.splitlines() if line)


class Records(Table):
    """A JSON object for each message, all in memory."""

    def __init__(self, name: str, text: str, hints: Hints) -> None:
        self.name = name
        items, offsets = json_values(text, name)
        if len(items) == 1:
            items = _unwrap(items[0], name, hints)
            self._locate = _by_record(name)
        else:
            self._locate = _by_line(name, text, offsets)
        self._records = list(map(_as_record, items))
        self._check_records()
        self.paths = _paths_by_column(self._records)
        self.columns = list(self.paths)

    def _check_records(self) -> None:
        if not self._records:
            raise InputError(f"{self.name}: it holds no rows; is this the right file?")
        for row, record in enumerate(self._records):
            if not isinstance(record, dict):
                raise InputError(f"{self._locate(row)}: not an object; give one object per message")
            if isinstance(record, Repeats):
                raise InputError(f"{self._locate(row)}: {quote(record.repeated)} is given twice; keep one")

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """A list for each column, with None where a record lacks the field."""
        return [self._column(column) for column in columns], self._locate

    def _column(self, column: str) -> list[Any]:
        cells: list[Any] = self._records
        for key in self.paths[column]:
            self._require(cells, dict | None, column)
            cells = [None if cell is None else cell.get(key) for cell in cells]
        self._require(cells, str | int | float | None, column)
        return cells

    def _require(self, cells: list[Any], allowed: Any, column: str) -> None:
        # Checking each distinct type is faster than checking each cell.
        kinds = set(map(type, cells))
        if not all(issubclass(kind, allowed) for kind in kinds):
            row = next(row for row, cell in enumerate(cells) if not isinstance(cell, allowed))
            raise InputError(f"{self._locate(row)}: {quote(column)} is not a single value here; mend the record")


def _by_record(name: str) -> Locate:
    return lambda row: f"{name}, record {row + 1:,}"


def _by_line(name: str, text: str, offsets: Sequence[int]) -> Locate:
    return lambda row: f"{name}, line {Source(name, text).place_at(offsets[row]).line:,}"


def _as_record(item: Any) -> Any:
    """Hugging Face's `top_k` output is a list of {label, score}; a bare value is a label."""
    if isinstance(item, dict):
        return item
    if not isinstance(item, list):
        return {"label": item}
    if item and all(isinstance(dig(entry, "score"), int | float) for entry in item):
        return max(item, key=lambda entry: entry["score"])
    return item


def _paths_by_column(records: Sequence[dict[str, Any]]) -> dict[str, KeyPath]:
    """Every field that any record has, in the order in which they first appear."""
    paths: dict[KeyPath, None] = {}
    for record in records:
        for path in _leaves(record):
            paths[path] = None
    parents: set[KeyPath] = set()
    for path in paths:
        parents.update(path[:end] for end in range(len(path)))
    # A null in place of an object is no column of its own.
    return {".".join(path): path for path in paths if path not in parents}


def _leaves(record: dict[str, Any], above: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < _MAX_NESTING:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key)


def _unwrap(document: Any, name: str, hints: Hints) -> list[Any]:
    """The records of one JSON document, in any of the layouts that pandas and APIs write."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        return [document]
    values = list(document.values())
    for entries in (document, *values):
        if isinstance(entries, Repeats):
            raise InputError(f"{name}: the key {quote(entries.repeated)} is given twice; keep one")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_header_and_rows(document["columns"], document["data"])
    record_lists: list[list[Any]] = [value for value in values if _is_list_of_records(value)]
    if len(record_lists) == 1:
        return record_lists[0]
    if all(isinstance(value, list) for value in values):
        return _from_column_lists(document, name)
    if all(isinstance(value, dict) for value in values):
        if likeness_to_header(document, hints.columns.values()) > 0:
            return _from_column_mappings(document)
        return [{"id": key, **record} for key, record in document.items()]
    return [document]


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


def _from_header_and_rows(header: list[Any], rows: list[Any]) -> list[Any]:
    """From `{"columns": ["truth", ...], "data": [["a", ...], ...]}`."""
    columns = [str(column) for column in header]
    records: list[Any] = []
    for row in rows:
        if isinstance(row, list) and len(row) == len(columns):
            records.append(dict(zip(columns, row, strict=True)))
        else:
            records.append([])  # no object, so it is refused later, with its place
    return records


def _from_column_lists(columns: dict[str, list[Any]], name: str) -> list[Any]:
    """From `{"truth": ["a", ...], ...}`."""
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) > 1:
        raise InputError(f"{name}: its lists differ in length; give one of each per message")
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _from_column_mappings(columns: dict[str, dict[str, Any]]) -> list[Any]:
    """From `{"truth": {"0": "a", ...}, ...}`."""
    row_keys = dict.fromkeys(chain.from_iterable(columns.values()))
    records = []
    for key in row_keys:
        records.append({column: cells.get(key) for column, cells in columns.items()})
    return records
