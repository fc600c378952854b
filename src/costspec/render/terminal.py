"""Blocks as text that fits 80 columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from costspec.render.blocks import Block, Code, Heading, Paragraph, TextTable, visible

WIDTH = 80
_GAP = 2
_NARROWEST_LABEL = 16
_WIDEST_HEADER = 22


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap(text: str, width: int = WIDTH, indent: str = "") -> list[str]:
    if width_of(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.replace("r = ", "r\0=\0").split(" "):
        word = word.replace("\0", " ")
        if lines and width_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            for piece in _folded(word, width - len(indent)):
                lines.append(indent + piece if lines else piece)
    return lines


def _folded(word: str, width: int) -> list[str]:
    """A long name, broken after an underscore or a slash where it has one."""
    from rich.cells import chop_cells

    pieces = [""]
    for part in re.split("(?<=[_/])", word):
        if width_of(pieces[-1] + part) <= width:
            pieces[-1] += part
        else:
            pieces += chop_cells(part, width)
    return list(filter(None, pieces))


def _column_groups(widths: list[int], labels: int) -> Iterator[list[int]]:
    """Figures that do not fit side by side go on below, beside the same labels."""
    # A long name is folded only where that keeps the table in one piece, or nothing else fits.
    squeezed = sum(min(width, _NARROWEST_LABEL) + _GAP for width in widths[:labels])
    if squeezed + sum(width + _GAP for width in widths[labels:]) - _GAP <= WIDTH:
        yield list(range(len(widths)))
        return
    room, group = WIDTH + _GAP - sum(min(width, 30) + _GAP for width in widths[:labels]), list(range(labels))
    used = 0
    for column in range(labels, len(widths)):
        if len(group) > labels and used + widths[column] + _GAP > room:
            yield group
            group, used = list(range(labels)), 0
        group.append(column)
        used += widths[column] + _GAP
    yield group


def _table(table: TextTable) -> Iterator[str]:
    header, *rows = ([visible(cell) for cell in row] for row in (table.header, *table.rows))
    widths = [max(map(width_of, column), default=0) for column in zip(*rows, strict=True)] or [0] * len(header)
    widths = [
        max(width, min(max(map(width_of, title.split(" "))), _WIDEST_HEADER), 1)
        for width, title in zip(widths, header, strict=True)
    ]
    for number, group in enumerate(_column_groups(widths, table.labels)):
        fitted = [widths[column] for column in group]
        while sum(fitted) + _GAP * (len(fitted) - 1) > WIDTH:
            wide = max(fitted[: table.labels], default=0) > _NARROWEST_LABEL
            fitted[fitted.index(max(fitted[: table.labels] if wide else fitted))] -= 1
        for position, column in enumerate(group):  # spare room goes to headers that would fold
            spare = WIDTH - sum(fitted) - _GAP * (len(fitted) - 1)
            if 0 < width_of(header[column]) - fitted[position] <= spare:
                fitted[position] = width_of(header[column])
        yield from [""] * (number > 0)
        yield from _row([header[column] for column in group], fitted, table.labels)
        yield (" " * _GAP).join("-" * width for width in fitted)
        for row in rows:
            yield from _row([row[column] for column in group], fitted, table.labels)


def _row(cells: Sequence[str], widths: Sequence[int], labels: int) -> Iterator[str]:
    for line in zip_longest(*map(wrap, cells, widths), fillvalue=""):
        padding = [" " * (width - width_of(text)) for text, width in zip(line, widths, strict=True)]
        padded = (text + padding[n] if n < labels else padding[n] + text for n, text in enumerate(line))
        yield (" " * _GAP).join(padded).rstrip()


def styled(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour else text


def to_terminal(blocks: Iterable[Block], *, colour: bool = False) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(styled("\n".join(wrap(visible(text))), "1", colour) + "\n")
            case Paragraph(lines, strong):
                wrapped = "\n".join(part for line in lines for part in wrap(visible(line), indent="  "))
                parts.append(styled(wrapped, "1", colour and strong) + "\n\n")
            case Code(lines):
                parts.append("\n".join(map(visible, lines)) + "\n\n")
            case TextTable():
                parts.append("\n".join(_table(block)) + "\n\n")
    return "".join(parts).rstrip("\n")
