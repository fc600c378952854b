"""Lists and mappings of names, in text, JSON or YAML."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from costspec.errors import InputError
from costspec.language.diagnostics import Place, Source
from costspec.language.labels import LabelSet, by_number
from costspec.language.words import quote
from costspec.sources.documents import Repeats
from costspec.sources.labels.export import Export

# A list may stand under one of these keys, alone in its document.
_WRAPPER_KEYS = {"labels", "intents", "classes", "names"}
# Lists under one of these keys are the columns of a table, not teams.
_COLUMN_KEYS = {"truth", "prediction", "label", "y_true", "y_pred"}
# How far past one name to look for the next.
_GAP = 1000


class _Span(NamedTuple):
    start: int
    length: int


def read_data(export: Export) -> LabelSet | None:
    """A JSON or YAML list of names, a mapping between names and numbers, or each team's list."""
    document = export.document
    if isinstance(document, dict) and len(document) == 1 and document.keys() <= _WRAPPER_KEYS:
        (document,) = document.values()
    labels = in_order(document, export.name)
    if labels is None:
        return _by_team(document, export.name)
    is_json = export.text.lstrip().startswith(("[", "{"))
    return replace(labels, locate=_locator(export, labels.names, is_json=is_json))


def read_text(export: Export) -> LabelSet | None:
    """A name on each line."""
    if export.is_bundle or export.document is not None or export.part:
        return None
    lines = export.text.replace("\r", "\n").split("\n")
    names = list(filter(None, map(str.strip, lines)))
    return LabelSet(names, ordered=True, locate=_locator(export, names, is_json=False))


def in_order(numbered: Any, origin: str) -> LabelSet | None:
    """The names of a list, or of an id-to-name or name-to-id mapping, by class number."""
    if isinstance(numbered, list) and _are_names_or_numbers(numbered):
        return LabelSet([str(name) for name in numbered], ordered=True)
    if isinstance(numbered, dict) and _are_names_or_numbers(numbered.values()):
        if isinstance(numbered, Repeats):
            raise InputError(f"{origin}: {quote(numbered.repeated)} is given twice; keep one")
        return by_number(numbered)
    return None


def _are_names_or_numbers(values: Iterable[Any]) -> bool:
    # By exact type, since a boolean would pass for an int.
    return all(type(value) in (str, int) for value in values)


def _by_team(document: Any, origin: str) -> LabelSet | None:
    """The names of a mapping from each team to a list of its members."""
    if not isinstance(document, dict) or document.keys() & _COLUMN_KEYS:
        return None
    teams = {}
    names: list[str] = []
    for team, members in document.items():
        if not isinstance(members, list):
            return None
        labels = in_order(members, origin)
        if labels is None:
            return None
        teams[team] = labels.names
        names += labels.names
    return LabelSet(names, teams=teams)


def _locator(export: Export, names: Sequence[str], *, is_json: bool) -> Callable[[int], Place]:
    """Finds the names in the text, in order, once a place is asked for."""
    source = Source(export.name, export.text)

    @cache
    def spans() -> list[_Span]:
        return _find_in_turn(source.text, names, is_json=is_json)

    def locate(position: int) -> Place:
        span = spans()[position]
        return source.place_at(span.start, span.length)

    return locate


def _find_in_turn(text: str, names: Sequence[str], *, is_json: bool) -> list[_Span]:
    """Where each name is written. One that cannot be found is placed just after the one before."""
    spans = []
    end = 0
    for name in names:
        spellings = [name]
        if is_json:
            spellings = [json.dumps(name, ensure_ascii=False), json.dumps(name), name]
        span = _find_near(text, spellings, end)
        if span is None:
            spans.append(_Span(end, 1))
        else:
            spans.append(span)
            end = span.start + span.length
    return spans


def _find_near(text: str, spellings: Sequence[str], offset: int) -> _Span | None:
    for spelling in spellings:
        start = text.find(spelling, offset, offset + _GAP + len(spelling))
        if start >= 0:
            return _Span(start, len(spelling))
    return None
