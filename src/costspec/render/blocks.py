"""A page as a list of blocks, so that it is worded once for the terminal, Markdown and HTML."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Control characters, bidirectional overrides and half surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Heading(NamedTuple):
    """The title of the block that follows."""

    text: str


class Paragraph(NamedTuple):
    """Sentences that belong together, each on its own line."""

    lines: Sequence[str]
    strong: bool = False


class Code(NamedTuple):
    """Lines that are shown exactly as they are."""

    lines: Sequence[str]


class TextTable(NamedTuple):
    """Cells that are already written out."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # How many leading columns hold text. The rest are figures.
    labels: int = 1


Block = Heading | Paragraph | Code | TextTable


def say(*lines: str, strong: bool = False) -> list[Block]:
    """A paragraph of these lines; nothing where there are none."""
    if not lines:
        return []
    return [Paragraph(lines, strong)]


def visible(text: str) -> str:
    """Users' text with whatever could move a cursor or start a line spelt out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
