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
    """A file's name and text, which places point into."""

    file: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        """The text, split where YAML would split it."""
        return LINE_BREAK.split(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(line_break.end() for line_break in LINE_BREAK.finditer(self.text))]

    def place_at(self, offset: int, width: int = 1) -> "Place":
        """The line and column of an offset into the text."""
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        return Place(self, line, column, width)


class Place(NamedTuple):
    """A stretch of one line. Lines and columns count from 1."""

    source: Source
    line: int = 1
    column: int = 1
    width: int = 1

    @property
    def text(self) -> str:
        """The whole source line."""
        lines = self.source.lines
        if self.line > len(lines):
            return ""
        return lines[self.line - 1]


class Note(NamedTuple):
    """A second place that explains the first."""

    message: str
    place: Place


@dataclass(frozen=True)
class Diagnostic:
    """One mistake. `spec/v1.md` defines the codes."""

    code: str
    message: str
    place: Place
    help: str
    note: Note | None = None

    @property
    def severity(self) -> Literal["error", "warning"]:
        """An error makes the spec invalid; a warning does not."""
        return "warning" if self.code in WARNINGS else "error"

    @property
    def file(self) -> str:
        """The spec's file, or that of its label set."""
        return self.place.source.file

    @property
    def line(self) -> int:
        """The line of the mistake, from 1."""
        return self.place.line

    @property
    def column(self) -> int:
        """The column where the mistake starts, from 1."""
        return self.place.column

    @property
    def headline(self) -> str:
        """Place, code and message on one line, as a compiler prints them."""
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"


class SpecError(CostspecError):
    """A spec with errors. `diagnostics` holds every one of them, and the warnings."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(f"{diagnostic.headline}\n  help: {diagnostic.help}" for diagnostic in self.diagnostics)


class Report:
    """Collects diagnostics, so that a check records a fault and carries on."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._diagnostics: list[Diagnostic] = []

    def add(self, code: str, place: Place, message: str, help: str, note: Note | None = None) -> None:
        """Record an error or a warning: the code decides which."""
        self._diagnostics.append(Diagnostic(code, message, place, help, note))

    def retract(self, code: str, line: int) -> None:
        """Take back what was reported with this code on this line."""
        self._diagnostics = [each for each in self._diagnostics if each.code != code or each.line != line]

    def unknown(self, kind: str, name: str, place: Place, known: Sequence[str]) -> str | None:
        """Report a name that is none of `known`, and return the one that was probably meant."""
        meant = Speller(known).nearest(name)
        if meant:
            help = f"did you mean {quote(meant)}?"
        elif known:
            help = f"use {quoted(known, last='or')}"
        else:
            help = f"define that {kind}, or remove the name"
        self.add(f"unknown-{kind}", place, f"no {kind} is named {quote(name)}", help)
        return meant

    @property
    def failed(self) -> bool:
        """Whether there is an error. Warnings do not count."""
        return any(diagnostic.severity == "error" for diagnostic in self._diagnostics)

    def in_order(self) -> list[Diagnostic]:
        """The diagnostics by place: first those in the spec, then those in its label set's file."""

        def reading_order(diagnostic: Diagnostic) -> tuple[bool, int, int]:
            in_another_file = diagnostic.file != self.source.file
            return in_another_file, diagnostic.line, diagnostic.column

        return sorted(self._diagnostics, key=reading_order)
