"""The quote that is missing, where YAML cannot read a spec and the text shows why."""

import re

from costspec.language.diagnostics import Edit, Place, Source

# What stands before a value: a line's dash or key, or a bracket or comma.
_BEFORE_VALUE = r"(?:^\s*- +|: +|[\[,] *)"
_QUOTED = re.compile(rf"""({_BEFORE_VALUE})(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?=\s*(?:$|[,:\]}}#]))""")
_UNCLOSED = re.compile(rf"""{_BEFORE_VALUE}(?P<mark>["'])(?P<text>.*)""")
_WITH_COLON = re.compile(r"\s*(?:name|description|pattern): +(?P<value>[^\s'\"].*?)\s*(?: #.*)?")
_BEFORE_PATTERN = re.compile(r"\blike: +$|\brefusals: +\[(.*,)? *$")


def _in_quotes(text: str) -> str:
    """Single ones, in which a backslash stays as it is."""
    return "'" + text.replace("'", "''") + "'"


def _value_at(start: str, rest: str) -> str:
    """The value that `rest` starts with: up to a comment, or in brackets up to the next item."""
    in_brackets = start.count("[") + start.count("{") > start.count("]") + start.count("}")
    return re.split(r"\s+#|[,\]}]" if in_brackets else r"\s+#", rest, maxsplit=1)[0].rstrip()


def quoting(place: Place) -> Edit:
    """The edit that puts the value which starts here in quotes."""
    value = _value_at(place.text[: place.column - 1], place.text[place.column - 1 :])
    return Edit.at(place._replace(width=len(value)), _in_quotes(value))


def missing_quote(source: Source, problem: str, context: str, began: Place, stopped: Place) -> Edit | None:
    """The edit for a syntax error that one pair of quotes, or a closing one, explains."""
    if "alias" in context and _BEFORE_PATTERN.search(began.text[: began.column - 1]):
        return quoting(began)
    if "mapping values" in problem and (line := _WITH_COLON.fullmatch(stopped.text)):
        place = stopped._replace(column=line.start("value") + 1, width=len(line["value"]))
        if ": " in line["value"]:
            return Edit.at(place, _in_quotes(line["value"]))
    return _closing_quote(source, stopped.line)


def _closing_quote(source: Source, last_line: int) -> Edit | None:
    """Closes the one name that a line leaves open. A description may well run over several lines."""
    edits = []
    for number, line in enumerate(source.lines[:last_line], 1):
        if line.lstrip().startswith(("#", "description:")) or not re.search("[\"']", line):
            continue
        blanked = _QUOTED.sub(lambda closed: closed[1].ljust(len(closed[0]), "_"), line)
        unclosed = _UNCLOSED.search(blanked.partition(" #")[0])
        if unclosed is None:
            continue
        name = _value_at(blanked[: unclosed.start("mark")], unclosed["text"])
        if not name or re.search("""["']|: |:$""", name):
            return None
        column = unclosed.start("text") + len(name) + 1
        edits.append(Edit(number, column, number, column, unclosed["mark"]))
    return edits[0] if edits else None
