"""Lists and mappings of names, in text, JSON or YAML."""

import json
import re
from typing import Any

from costspec.errors import InputError
from costspec.language.diagnostics import Place, Source
from costspec.language.labels import LabelSet
from costspec.language.words import quote
from costspec.sources.documents import Repeats
from costspec.sources.labels.export import Export


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool)


def _is_number(value: Any) -> bool:
    return _is_name(value) and bool(re.fullmatch("[0-9]{1,9}", str(value)))


def _locate(export: Export, names: list[str], position: int) -> Place:
    source, name = Source(export.name, export.text), names[position]
    spellings = {json.dumps(name), json.dumps(name, ensure_ascii=False)}
    pattern = "|".join([*map(re.escape, spellings), rf"(?<![\w\"]){re.escape(name)}(?![\w\"])"])
    uses = list(re.finditer(pattern, source.text))[names[:position].count(name) :]
    return source.place_at(uses[0].start(), len(uses[0][0])) if uses else Place(source)


def in_order(numbered: Any, origin: str) -> list[str] | None:
    """The names of a list, or of an id-to-name or name-to-id mapping, by class number."""
    if isinstance(numbered, list):
        return list(map(str, numbered)) if all(map(_is_name, numbered)) else None
    if not isinstance(numbered, dict) or not all(map(_is_name, numbered.values())):
        return None
    if isinstance(numbered, Repeats):
        raise InputError(f"{origin}: {quote(numbered.repeated)} is given twice; keep one")
    if all(map(_is_number, numbered)) and not all(isinstance(value, int) for value in numbered.values()):
        pairs = [(int(number), str(name)) for number, name in numbered.items()]
    elif all(map(_is_number, numbered.values())):
        pairs = [(int(number), name) for name, number in numbered.items()]
    else:
        return None
    names = [name for _, name in sorted(pairs)]
    return names if sorted(number for number, _ in pairs) == list(range(len(pairs))) else Unordered(names)


class Unordered(list[str]):
    """Names whose numbers do not run from 0, so that a position is no class number."""


def read_data(export: Export) -> LabelSet | None:
    document = export.document
    if (
        isinstance(document, dict)
        and len(document) == 1
        and document.keys() <= {"labels", "intents", "classes", "names"}
    ):
        (document,) = document.values()
    if (names := in_order(document, export.name)) is not None:
        ordered = not isinstance(names, Unordered)
        return LabelSet(names, ordered=ordered, locate=lambda position: _locate(export, names, position))
    if isinstance(document, dict) and all(isinstance(members, list) for members in document.values()):
        teams = {team: in_order(members, export.name) for team, members in document.items()}
        if all(teams.values()) and not _is_table(document):
            members = {team: names or [] for team, names in teams.items()}
            return LabelSet([name for names in members.values() for name in names], teams=members)
    return None


def _is_table(document: dict[str, Any]) -> bool:
    return bool(document.keys() & {"truth", "prediction", "label", "y_true", "y_pred"})


def read_text(export: Export) -> LabelSet | None:
    if export.is_bundle or export.document is not None or export.part:
        return None
    source = Source(export.name, export.text)
    lines = source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    names = list(filter(None, map(str.strip, lines)))

    def locate(position: int) -> Place:
        if not filled:
            filled.extend(number for number, line in enumerate(lines) if line.strip())
        line = lines[filled[position]]
        return Place(source, filled[position] + 1, len(line) - len(line.lstrip()) + 1, len(line.strip()))

    filled: list[int] = []
    return LabelSet(names, ordered=True, locate=locate)
