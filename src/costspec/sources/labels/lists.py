"""Lists and mappings of names, in text, JSON or YAML."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from costspec.errors import InputError
from costspec.language.diagnostics import Place, Source
from costspec.language.labels import LabelSet, by_number
from costspec.language.words import quote
from costspec.sources.documents import Repeats
from costspec.sources.labels.export import Export

# How far past one name to look for the next.
_GAP = 1000


def _locator(export: Export, names: Sequence[str], *, quoted: bool) -> Callable[[int], Place]:
    """Finds the names in the text, in order, once a place is asked for."""
    source = Source(export.name, export.text)

    @cache
    def spans() -> list[tuple[int, int]]:
        found, end = [], 0
        for name in names:
            spellings = (json.dumps(name, ensure_ascii=False), json.dumps(name)) if quoted else ()
            for spelling in (*spellings, name):
                if (start := source.text.find(spelling, end, end + _GAP + len(spelling))) >= 0:
                    found.append((start, len(spelling)))
                    end = start + len(spelling)
                    break
            else:
                found.append((end, 1))
        return found

    return lambda position: source.place_at(*spans()[position])


def in_order(numbered: Any, origin: str) -> LabelSet | None:
    """The names of a list, or of an id-to-name or name-to-id mapping, by class number."""
    values = list(numbered.values()) if isinstance(numbered, dict) else numbered
    if not isinstance(values, list) or not all(type(value) in (str, int) for value in values):
        return None
    if isinstance(numbered, Repeats):
        raise InputError(f"{origin}: {quote(numbered.repeated)} is given twice; keep one")
    return by_number(numbered) if isinstance(numbered, dict) else LabelSet(list(map(str, values)), ordered=True)


def read_data(export: Export) -> LabelSet | None:
    document = export.document
    if (
        isinstance(document, dict)
        and len(document) == 1
        and document.keys() <= {"labels", "intents", "classes", "names"}
    ):
        (document,) = document.values()
    if labels := in_order(document, export.name):
        quoted = export.text.lstrip().startswith(("[", "{"))
        return replace(labels, locate=_locator(export, labels.names, quoted=quoted))
    if isinstance(document, dict) and all(isinstance(members, list) for members in document.values()):
        teams = {team: found.names for team, members in document.items() if (found := in_order(members, export.name))}
        if len(teams) == len(document) and not _is_table(document):
            return LabelSet([name for names in teams.values() for name in names], teams=teams)
    return None


def _is_table(document: dict[str, Any]) -> bool:
    return bool(document.keys() & {"truth", "prediction", "label", "y_true", "y_pred"})


def read_text(export: Export) -> LabelSet | None:
    if export.is_bundle or export.document is not None or export.part:
        return None
    names = list(filter(None, map(str.strip, export.text.replace("\r", "\n").split("\n"))))
    return LabelSet(names, ordered=True, locate=_locator(export, names, quoted=False))
