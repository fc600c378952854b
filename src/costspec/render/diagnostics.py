"""Diagnostics as a compiler prints them, as JSON, and as GitHub annotations."""

from collections.abc import Iterator
from typing import Any

from costspec.language.diagnostics import Diagnostic, Place
from costspec.render.blocks import visible
from costspec.render.terminal import styled, width_of

_WINDOW = 70


def _excerpt(place: Place, gutter: int, mark: str, label: str, style: str, colour: bool) -> Iterator[str]:
    line, column = place.text, place.column - 1
    start = max(column - _WINDOW // 2, 0) if column + place.width > _WINDOW else 0
    shown = line[start : start + _WINDOW].replace("\t", " ")
    lead, tail = "…" * (start > 0), "…" * (len(line) > start + _WINDOW)
    before, marked = shown[: column - start], shown[column - start : column - start + place.width]
    yield f"{place.line:>{gutter}} | {lead}{visible(shown)}{tail}".rstrip()
    marks = styled(f"{mark * max(width_of(visible(marked)), 1)} {label}".rstrip(), style, colour)
    yield f"{'':>{gutter}} | {' ' * width_of(lead + visible(before))}{marks}"


def to_text(found: Diagnostic, *, colour: bool = False) -> str:
    style, note = "1;31" if found.severity == "error" else "1;33", found.note
    gutter = len(str(max(found.line, note.place.line if note else 0)))
    kind = f"{found.severity}[{found.code}]"
    lines = [visible(found.headline).replace(kind, styled(kind, style, colour), 1)]
    if found.place.text:
        lines += [f"{'':>{gutter}} |", *_excerpt(found.place, gutter, "^", "", style, colour)]
    if note:
        if note.place.source.file != found.file:
            lines.append(f"{'':>{gutter}}--> {visible(note.place.source.file)}")
        lines += _excerpt(note.place, gutter, "-", note.message, "1;34", colour)
    return "\n".join([*lines, f"{'':>{gutter}} = help: {visible(found.help)}"])


def to_json(found: Diagnostic) -> dict[str, Any]:
    keys = ("code", "severity", "message", "file", "line", "column", "help")
    related = [
        {"message": note.message, "file": note.place.source.file, "line": note.place.line, "column": note.place.column}
        for note in filter(None, [found.note])
    ]
    return {**{key: getattr(found, key) for key in keys}, "source": found.place.text[:1000], "related": related}


def to_github(found: Diagnostic) -> str:
    def data(text: str) -> str:
        return visible(text).replace("%", "%25")

    file = data(found.file).replace(":", "%3A").replace(",", "%2C")
    where = f"file={file},line={found.line},col={found.column},endColumn={found.column + found.place.width}"
    return f"::{found.severity} {where},title={found.code}::{data(found.message)}%0Ahelp: {data(found.help)}"
