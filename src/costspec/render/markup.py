"""Blocks as Markdown, for a pull request, and as HTML, for a notebook or the report."""

import html
import re
from collections.abc import Iterable, Sequence

from costspec.render.blocks import Block, Code, Heading, Paragraph, TextTable, visible

# An underscore inside a word is no emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?=\s|#)")
# GitHub would link these, or notify someone.
_LINKABLE = re.compile(r"@(?=[A-Za-z])(?!best\b)|#(?=\d)|:(?=//)|(?<=www)\.")


def _markdown(text: str) -> str:
    inert = _LINKABLE.sub(lambda found: found[0] + "\u2060", visible(text))
    return html.escape(_MARKDOWN.sub(r"\\\g<0>", inert), quote=False)


def to_markdown(blocks: Iterable[Block]) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"#### {_markdown(text)}")
            case Paragraph(lines, strong):
                marked = [f"**{_markdown(line).strip()}**" if strong else _markdown(line) for line in lines]
                parts.append("\n".join(f"- {line}" for line in marked) if len(lines) > 1 else marked[0])
            case Code(lines):
                parts.append("\n".join(f"    {visible(line)}" for line in lines))
            case TextTable(header, rows, labels):
                rule = row(":--" if column < labels else "--:" for column in range(len(header)))
                top, *body = (row(map(_markdown, cells)) for cells in (header, *rows))
                parts.append("\n".join([top, rule, *body]))
    return "\n\n".join(parts)


def escape(text: str) -> str:
    return html.escape(visible(text))


def to_html(blocks: Iterable[Block]) -> str:
    def row(tag: str, cells: Sequence[str], labels: int) -> str:
        sides = ("left" if column < labels else "right" for column in range(len(cells)))
        breakable = (escape(cell).replace("_", "_<wbr>") for cell in cells)
        marked = (
            f'<{tag} style="text-align:{side}">{cell}</{tag}>' for cell, side in zip(breakable, sides, strict=True)
        )
        return f"<tr>{''.join(marked)}</tr>"

    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"<h3>{escape(text)}</h3>")
            case Paragraph(lines, strong):
                joined = "<br>".join(map(escape, lines))
                parts.append(f"<p><strong>{joined}</strong></p>" if strong else f"<p>{joined}</p>")
            case Code(lines):
                parts.append("<pre>" + "\n".join(map(escape, lines)) + "</pre>")
            case TextTable(header, rows, labels):
                body = "".join(row("td", cells, labels) for cells in rows)
                head = row("th", header, labels)
                parts.append(f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>')
    return "\n".join(parts)
