"""A confidence that stands within a model's output, as in `{"confidence": 0.9}` or `Confidence: 90%`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from costspec.costs.answers.extraction import json_object, values_under
from costspec.data.coded import Coded
from costspec.data.rows import Locate
from costspec.sources.belonging import SCORE_WORDS
from costspec.sources.columns import encode
from costspec.sources.headers import words_of
from costspec.sources.tables.base import Cells, Hints, Table
from costspec.sources.tables.views import View

_NUMBER = r"[-+]?(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?: ?%| ?/ ?[0-9]+| out of [0-9]+)?"


def with_confidences_in_text(table: Table, hints: Hints) -> Table:
    """With a column for each confidence that the user named as COLUMN.KEY, where that column's texts have the key."""
    fields = {}
    for role, name in hints.columns.items():
        may_be_one = role == "confidence" or (role.startswith("#") and not SCORE_WORDS.isdisjoint(words_of(name)))
        if not may_be_one or name in table.columns or table.roles is not None:
            continue
        for column in table.columns:
            key = name.removeprefix(f"{column}.")
            if key != name and any(_value(key, text) for text in table.head([column])[0]):
                fields[name] = (column, key)
    return _WithFields(table, fields) if fields else table


def _value(key: str, text: str | None) -> str | None:
    """Where a text has two different ones, both are given, which is no number."""
    record = json_object(text or "")
    if record is not None:
        return next((value for value in values_under(key, record) if isinstance(value, str)), None)
    written = re.findall(rf"""(?<!\w){re.escape(key)}[\s"'*`]*[:=][\s"'*`]*({_NUMBER})""", text or "", re.IGNORECASE)
    return " or ".join(dict.fromkeys(written)) or None


class _WithFields(View):
    """`fields` has the column and the key of each further column."""

    def __init__(self, whole: Table, fields: Mapping[str, tuple[str, str]]) -> None:
        whole.settle()
        super().__init__(whole)
        self._fields = fields
        self.columns = [*whole.columns, *fields]

    def _stored(self, columns: Sequence[str]) -> list[str]:
        return [self._fields[column][0] if column in self._fields else column for column in columns]

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        stored = list(dict.fromkeys(self._stored(columns)))
        values, locate = self._whole.values(stored)
        by_column = dict(zip(stored, values, strict=True))
        for name in self._fields.keys() & set(columns):
            column, key = self._fields[name]
            codes, texts = encode(by_column[column], column)
            by_column[name] = Coded(codes, [_value(key, text) for text in texts])
        return [by_column[column] for column in columns], locate

    def head(self, columns: Sequence[str]) -> list[Cells]:
        heads = self._whole.head(self._stored(columns))
        return [
            [_value(self._fields[column][1], text) for text in cells] if column in self._fields else cells
            for column, cells in zip(columns, heads, strict=True)
        ]
