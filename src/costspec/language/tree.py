"""YAML text to nodes with places.

This reads the parser's events: PyYAML's composer overflows the C stack on deep nesting, and its
constructor guesses types.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from costspec.language.diagnostics import Note, Place, Report
from costspec.language.limits import MAX_DEPTH, MAX_LABELS
from costspec.language.nodes import Entries, Hole, Items, Node, Path, Scalar
from costspec.language.words import quote

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_COMMENTED_ITEM = re.compile(r"\s*(#[^\s#].*?)\s*$")
_QUOTE_IT = "if this is a name, put it in quotes"


class _Stop(Exception):
    """A fault after which nothing more can be read."""


def read_tree(report: Report) -> tuple[Node | None, set[Path]]:
    """The document, or None where it cannot be read; and the paths at which entries were dropped."""
    source = report.source
    if found := _UNPRINTABLE.search(source.text):
        message = f"YAML does not allow the character U+{ord(found[0]):04X}"
        report.add("syntax", source.place_at(found.start()), message, "delete the character")
        return None, set()
    reader = _Reader(report)
    try:
        return reader.document(), reader.dropped
    except yaml.MarkedYAMLError as error:
        _report_syntax(report, error)
    except UnicodeDecodeError:  # libyaml passes on a tag's %-escapes without checking them
        report.add("syntax", Place(source), "a tag holds an invalid % escape", "remove the tag")
    except _Stop:
        pass
    return None, set()


def _report_too_deep(report: Report, place: Place) -> None:
    message = f"this is nested more than {MAX_DEPTH} levels deep"
    report.add("too-deep", place, message, "no spec needs more than five levels: flatten it")


def _report_syntax(report: Report, error: Any) -> None:
    def place(mark: Any) -> Place:
        return Place(report.source, mark.line + 1, mark.column + 1)

    where, context = place(error.problem_mark), error.context or ""
    began = place(error.context_mark) if error.context_mark else where
    if "nesting depth" in error.problem:  # libyaml looks ahead along a line, and may meet its own limit first
        _report_too_deep(report, where)
        return
    if "\t" in where.text[: where.column]:
        help = "indent with spaces: YAML does not allow tabs here"
    elif "\xa0" in began.text + where.text + (report.source.lines[where.line - 2] if where.line > 1 else ""):
        help = "replace the no-break space on or just above this line with a plain one"
    elif where.text.startswith("```"):
        help = "remove the Markdown fence lines"
    elif "flow" in context:
        help = "close the bracket, separate items with commas, and quote names that hold , : [ ] { }"
    elif "quoted" in context:
        help = "close the quote; inside double quotes, write a backslash twice"
    elif "simple key" in context:
        where, help = began, 'write "key: value", with a space after the colon, or "- item"'
    else:
        help = f"line this up with the entries beside it; {_QUOTE_IT}"
    note = Note(context, began) if began.line != where.line else None
    report.retract("joined-lines", where.line)  # an open bracket swallows the next line first
    report.add("syntax", where, f"this is not valid YAML: {error.problem}", help, note)


class _Reader:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.dropped: set[Path] = set()
        self._events: Iterator[Any] = yaml.parse(report.source.text, Loader=yaml.CSafeLoader)
        self._names_under = {"labels": 0, "teams": 0, "out_of_scope": 0}

    def document(self) -> Node:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            return Entries(Place(self.report.source))
        root = self._node(next(self._events), ())
        next(self._events)
        following = next(self._events)
        if isinstance(following, yaml.DocumentStartEvent):
            message = "a spec is one YAML document, and a second starts here"
            self.report.add("second-document", self._place(following), message, 'remove the "---" line')
        return root

    def _place(self, event: Any) -> Place:
        start, end = event.start_mark, event.end_mark
        width = max(end.column - start.column, 1) if end.line == start.line else 1
        return Place(self.report.source, start.line + 1, start.column + 1, width)

    def _node(self, event: Any, path: Path) -> Node:
        place = self._place(event)
        if isinstance(event, yaml.AliasEvent):
            self.report.add("alias", place, "aliases are not allowed", f"write the value out; {_QUOTE_IT}")
            return Hole(place)
        if marked := event.anchor or event.tag:
            kind = "anchor" if event.anchor else "tag"
            self.report.add(kind, place, f"{kind}s are not allowed", f"remove the {kind}; {_QUOTE_IT}")
        if isinstance(event, yaml.ScalarEvent):
            if marked and not event.value:
                return Hole(place)
            return self._scalar(event, place, path)
        if len(path) >= MAX_DEPTH:
            _report_too_deep(self.report, place)
            raise _Stop
        if isinstance(event, yaml.SequenceStartEvent):
            return self._items(place, path)
        return self._entries(place, path)

    def _scalar(self, event: Any, place: Place, path: Path) -> Scalar | Hole:
        scalar = Scalar.at(event.value, place, bare=not event.style)
        if scalar.bare and event.end_mark.line > event.start_mark.line and path != ("description",):
            following = next(n for n in range(place.line, event.end_mark.line + 1) if self._line(n).strip())
            line = self._line(following)
            where = Place(place.source, following + 1, len(line) - len(line.lstrip()) + 1, len(line.strip()))
            message = f"this line is joined to the one above, as {quote(scalar)}"
            help = 'line it up with the item above, and separate items with "- " or a comma'
            self.report.add("joined-lines", where, message, help)
            return Hole(place)
        return scalar

    def _line(self, index: int) -> str:
        return self.report.source.lines[index]

    def _items(self, place: Place, path: Path) -> Items:
        items = Items()
        items.place = place
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            item = self._node(event, (*path, len(items)))
            if isinstance(item, Scalar) and item.omitted:
                item = self._commented_out(item)
            items.append(item)
            self._count_name(path, item.place)
        return items

    def _commented_out(self, item: Scalar) -> Node:
        found = _COMMENTED_ITEM.match(item.place.text, item.place.column - 1)
        if not found:
            return item
        place = item.place._replace(column=found.start(1) + 1, width=len(found[1]))
        message = 'this item is empty, because "#" starts a comment'
        self.report.add("comment-as-name", place, message, f"put the name in quotes: {quote(found[1])}")
        return Hole(place)

    def _count_name(self, path: Path, place: Place) -> None:
        # Counted while reading, so that a huge list is refused before it is parsed.
        if path and (key := str(path[0])) in self._names_under:
            self._names_under[key] += 1
            if self._names_under[key] > MAX_LABELS:
                report_too_many_labels(self.report, place)
                raise _Stop

    def _entries(self, place: Place, path: Path) -> Entries:
        entries = Entries(place)
        previous: Scalar | None = None
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._node(event, (*path, ""))
            event = next(self._events)
            merging = isinstance(key, Scalar) and key.bare and key == "<<"
            if merging and isinstance(event, yaml.AliasEvent):
                value: Node = Hole(place)
            else:
                value = self._node(event, (*path, key if isinstance(key, Scalar) else ""))
            if merging:
                self.report.add("merge-key", key.place, "merge keys are not allowed", "write the entries out")
                self.dropped.add(path)
            elif not isinstance(key, Scalar) or not key:
                if not isinstance(key, Hole):
                    self.report.add("wrong-type", key.place, "a key must be a name", _QUOTE_IT)
                self.dropped.add(path)
            elif previous and (number := _split_at_comma(entries[previous], key, value)):
                entries[previous] = number
            elif key in entries:
                first = Note("first given here", entries.key_places[key])
                message = f"{quote(key)} is given twice"
                self.report.add("duplicate-key", key.place, message, "merge the two, or remove one", first)
                self.dropped.add((*path, key))
                if isinstance(before := entries[key], Scalar) and before.omitted:
                    entries[key] = value
            else:
                entries.put(key, value)
                previous = key
        return entries


def rejoin(whole: Node, decimals: Node) -> Scalar | None:
    """`0,2` as one scalar again, where brackets made two of it."""
    if not (isinstance(whole, Scalar) and isinstance(decimals, Scalar) and decimals.isdigit()):
        return None
    start, end = whole.place, decimals.place
    if (end.line, end.column) != (start.line, start.column + len(whole) + 1):
        return None
    text = f"{whole},{decimals}"
    return Scalar.at(text, start._replace(width=len(text)), bare=True) if whole[-1:].isdigit() else None


def _split_at_comma(before: Node, key: Scalar, value: Node) -> Scalar | None:
    return rejoin(before, key) if isinstance(value, Scalar) and value.omitted else None


def report_too_many_labels(report: Report, place: Place) -> None:
    message = f"there are more than {MAX_LABELS:,} labels"
    report.add("too-many-labels", place, message, "merge rare intents, or split the spec")
