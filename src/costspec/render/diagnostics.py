"""Diagnostics as a compiler prints them, as JSON, and as GitHub annotations."""

from collections.abc import Sequence
from typing import Any

from costspec.language.diagnostics import Diagnostic, Place
from costspec.language.spec import Spec
from costspec.language.words import how_many
from costspec.render.blocks import visible
from costspec.render.terminal import styled, width_of

_WINDOW = 70
_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;34"}


def _excerpt(place: Place, gutter: int, mark: str, label: str, style: str, *, colour: bool) -> list[str]:
    """The part of a line around a place, and under it the marks."""
    column = place.column - 1
    start = 0
    if column + place.width > _WINDOW:
        start = max(column - _WINDOW // 2, 0)
    shown = place.text[start : start + _WINDOW].replace("\t", " ")
    before = shown[: column - start]
    marked = shown[column - start : column - start + place.width]
    if start > 0:
        shown = f"…{shown}"
        before = f"…{before}"
    if len(place.text) > start + _WINDOW:
        shown += "…"
    marks = f"{mark * max(width_of(visible(marked)), 1)} {label}".rstrip()
    return [
        f"{place.line:>{gutter}} | {visible(shown)}".rstrip(),
        f"{'':>{gutter}} | {' ' * width_of(visible(before))}{styled(marks, style, colour=colour)}",
    ]


def to_text(diagnostic: Diagnostic, *, colour: bool = False) -> str:
    """The headline, the source with the fault marked, and the help."""
    style = _STYLES[diagnostic.severity]
    note = diagnostic.note
    gutter = len(str(diagnostic.line))
    if note:
        gutter = max(gutter, len(str(note.place.line)))
    kind = f"{diagnostic.severity}[{diagnostic.code}]"
    lines = [visible(diagnostic.headline).replace(kind, styled(kind, style, colour=colour), 1)]
    if diagnostic.place.text:
        lines += [f"{'':>{gutter}} |", *_excerpt(diagnostic.place, gutter, "^", "", style, colour=colour)]
    if note:
        if note.place.source.file != diagnostic.file:
            lines.append(f"{'':>{gutter}}--> {visible(note.place.source.file)}")
        lines += _excerpt(note.place, gutter, "-", note.message, _STYLES["note"], colour=colour)
    return "\n".join([*lines, f"{'':>{gutter}} = help: {visible(diagnostic.help)}"])


def summary(file: str, diagnostics: Sequence[Diagnostic], passed: Spec | None) -> str:
    """One line on a spec: its size if it passed, and how many faults it has."""
    parts = []
    if passed:
        parts.append(
            f"valid ({how_many(len(passed.intents), 'intent')}, {how_many(len(passed.scenarios), 'scenario')})"
        )
    severities = [diagnostic.severity for diagnostic in diagnostics]
    parts += [how_many(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
    return f"{file}: {', '.join(parts)}"


def _one_as_json(diagnostic: Diagnostic) -> dict[str, Any]:
    related = []
    if diagnostic.note:
        message, place = diagnostic.note
        related.append({"message": message, "file": place.source.file, "line": place.line, "column": place.column})
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": diagnostic.file,
        "line": diagnostic.line,
        "column": diagnostic.column,
        "help": diagnostic.help,
        "source": diagnostic.place.text[:1000],
        "related": related,
    }


def to_json(diagnostics: Sequence[Diagnostic], *, valid: bool) -> dict[str, Any]:
    """The data of `validate`."""
    return {"valid": valid, "diagnostics": list(map(_one_as_json, diagnostics))}


def _for_github(text: str) -> str:
    return visible(text).replace("%", "%25")


def to_github(diagnostic: Diagnostic) -> str:
    """A workflow command, which GitHub shows beside the line."""
    file = _for_github(diagnostic.file).replace(":", "%3A").replace(",", "%2C")
    end = diagnostic.column + diagnostic.place.width
    where = f"file={file},line={diagnostic.line},col={diagnostic.column},endColumn={end}"
    message = f"{_for_github(diagnostic.message)}%0Ahelp: {_for_github(diagnostic.help)}"
    return f"::{diagnostic.severity} {where},title={diagnostic.code}::{message}"
