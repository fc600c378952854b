r"""A pattern of `re`, rewritten so that the `regex` package finds the same matches.

Only `regex` can give up after a time. But it reads `a{e<1}` as a fuzzy match, and has other letters under `\w`, `\s`
and `(?i)`. So each node of `re`'s own parse is written out in terms that mean the same to both.
"""

import re
from functools import cache
from typing import Any

from costspec.language.expressions import nodes_of, parsed

# For each category: its letter, and its members with and without the ASCII flag.
_CATEGORIES = {
    "DIGIT": ("d", "0-9", r"\p{Nd}"),
    "SPACE": ("s", r"\t-\r\x20", r"\s\x1c-\x1f"),
    "WORD": ("w", "a-zA-Z0-9_", r"\p{L}\p{N}_"),
}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
_NO_LIMIT = 2**32 - 1
# No letter beyond this has a case.
_LAST_CASED = 0x1FFFF


def translated(pattern: str) -> str:
    """In the syntax of `regex.VERSION1`, with the same group."""
    return _sequence(*parsed(pattern))


def _sequence(sequence: Any, flags: int) -> str:
    return "".join(_node(kind, value, flags) for kind, value in nodes_of(sequence))


def _node(kind: str, value: Any, flags: int) -> str:
    match kind:
        case "LITERAL":
            return _set([(kind, value)], flags)
        case "NOT_LITERAL":
            return _set([("NEGATE", None), ("LITERAL", value)], flags)
        case "IN":
            return _set(nodes_of(value), flags)
        case "ANY":
            return "(?s:.)" if flags & re.DOTALL else "."
        case "AT":
            return _position(str(value), flags)
        case "BRANCH":
            return f"(?:{'|'.join(_sequence(branch, flags) for branch in value[1])})"
        case "SUBPATTERN":
            group, added, removed, inner = value
            if added & re.UNICODE:
                removed |= re.ASCII
            return f"({'' if group else '?:'}{_sequence(inner, (flags | added) & ~removed)})"
        case "ATOMIC_GROUP":
            return f"(?>{_sequence(value, flags)})"
        case "ASSERT" | "ASSERT_NOT":
            direction, inner = value
            return f"(?{'<' if direction < 0 else ''}{'=' if kind == 'ASSERT' else '!'}{_sequence(inner, flags)})"
        case "FAILURE":
            return "(?!)"
        case "GROUPREF":
            return rf"(?i-f:\g<{value}>)" if flags & re.IGNORECASE else rf"\g<{value}>"
        case "GROUPREF_EXISTS":
            group, if_set, if_unset = value
            return f"(?({group}){_sequence(if_set, flags)}|{_sequence(if_unset or (), flags)})"
    fewest, most, inner = value
    return f"(?:{_sequence(inner, flags)}){{{fewest},{'' if most == _NO_LIMIT else most}}}{_REPEATS[kind]}"


def _position(name: str, flags: int) -> str:
    word = _set([("CATEGORY", "CATEGORY_WORD")], flags & ~re.IGNORECASE)
    positions = {
        "AT_BEGINNING": "(?m:^)" if flags & re.MULTILINE else "^",
        "AT_END": "(?m:$)" if flags & re.MULTILINE else "$",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END_STRING": r"\Z",
        "AT_BOUNDARY": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        "AT_NON_BOUNDARY": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }
    return positions[name]


def _escaped(code: int) -> str:
    return rf"\U{code:08x}"


def _set(members: list[tuple[str, Any]], flags: int) -> str:
    """One character. Under `(?i)`, `re` itself is asked which letters that adds or takes away."""
    for_re, for_regex = zip(*(_member(kind, value, flags) for kind, value in members), strict=True)
    written = f"[{''.join(for_regex)}]"
    if not flags & re.IGNORECASE:
        return written
    source = f"[{''.join(for_re)}]"
    with_case = set(re.findall(source, _cased_letters(), flags & re.ASCII))
    without_case = set(re.findall(source, _cased_letters(), flags & re.ASCII | re.IGNORECASE))
    if added := without_case - with_case:
        written = f"[{written}{''.join(sorted(added))}]"
    if removed := with_case - without_case:
        written = f"[{written}--[{''.join(sorted(removed))}]]"
    return written


def _member(kind: str, value: Any, flags: int) -> tuple[str, str]:
    """A part of a set, as `re` and as `regex` must be given it."""
    if kind == "CATEGORY":
        letter, in_ascii, in_unicode = _CATEGORIES[str(value).rpartition("_")[2]]
        members = in_ascii if flags & re.ASCII else in_unicode
        if "_NOT_" in str(value):
            return "\\" + letter.upper(), f"[^{members}]"
        return "\\" + letter, members
    if kind == "NEGATE":
        return "^", "^"
    written = "-".join(map(_escaped, value)) if kind == "RANGE" else _escaped(value)
    return written, written


@cache
def _cased_letters() -> str:
    return "".join(letter for letter in map(chr, range(_LAST_CASED)) if letter.lower() != letter.upper())
