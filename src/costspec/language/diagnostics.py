"""What is wrong with a spec, where, and what to do about it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from costspec.errors import CostspecError
from costspec.language.names import Speller
from costspec.language.words import quote, quoted

WARNINGS = frozenset({"rule-matches-nothing", "unused-rule", "same-matrix", "undeclared-fallback"})

# YAML's line breaks, which are fewer than those of str.splitlines.
LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


@dataclass(frozen=True)
class Source:
    file: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return LINE_BREAK.split(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in LINE_BREAK.finditer(self.text))]

    def place_at(self, offset: int, width: int = 1) -> "Place":
        line = bisect_right(self._line_starts, offset)
        return Place(self, line, offset - self._line_starts[line - 1] + 1, width)


class Place(NamedTuple):
    source: Source
    line: int = 1
    column: int = 1
    width: int = 1

    @property
    def text(self) -> str:
        """The whole source line."""
        lines = self.source.lines
        return lines[self.line - 1] if self.line <= len(lines) else ""


class Note(NamedTuple):
    """A second place that explains the first."""

    message: str
    place: Place


@dataclass(frozen=True)
class Diagnostic:
    code: str
    message: str
    place: Place
    help: str
    note: Note | None = None

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self.code in WARNINGS else "error"

    @property
    def file(self) -> str:
        return self.place.source.file

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    @property
    def headline(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"


class SpecError(CostspecError):
    """A spec with errors. `diagnostics` holds every one of them, and the warnings."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(f"{found.headline}\n  help: {found.help}" for found in self.diagnostics)


class Report:
    """Collects diagnostics, so that a check records a fault and carries on."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._found: list[Diagnostic] = []

    def add(self, code: str, place: Place, message: str, help: str, note: Note | None = None) -> None:
        self._found.append(Diagnostic(code, message, place, help, note))

    def retract(self, code: str, line: int) -> None:
        self._found = [found for found in self._found if (found.code, found.line) != (code, line)]

    def unknown(self, kind: str, name: str, place: Place, known: Sequence[str]) -> str | None:
        """Report a name that is none of `known`, and return the one that was probably meant."""
        meant = Speller(known).nearest(name)
        choices = f"use {quoted(known, last='or')}" if known else f"define that {kind}, or remove the name"
        help = f"did you mean {quote(meant)}?" if meant else choices
        self.add(f"unknown-{kind}", place, f"no {kind} is named {quote(name)}", help)
        return meant

    @property
    def failed(self) -> bool:
        return any(found.severity == "error" for found in self._found)

    def in_order(self) -> list[Diagnostic]:
        return sorted(self._found, key=lambda d: (d.file != self.source.file, d.line, d.column))
