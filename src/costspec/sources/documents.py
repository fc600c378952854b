"""JSON and YAML files as plain data."""

import json
import re
from collections import Counter
from typing import Any

import yaml

from costspec.errors import InputError
from costspec.language.diagnostics import Source

_SPACE = re.compile(r"[\s\ufeff]*")
_MAX_DEPTH = 200


class Repeats(dict[str, Any]):
    """An object in which a key came twice. The last value would win silently."""

    repeated: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) == len(pairs):
        return entries
    repeats = Repeats(entries)
    repeats.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return repeats


def json_values(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Every top-level value, and the offset of each: one for JSON, many for JSON Lines."""
    values: list[Any] = []
    decoder, offsets, end = json.JSONDecoder(object_pairs_hook=_object), [], 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # In JSON Lines the fault is on the line where the value began, wherever it came to light.
            offset = start if values else getattr(error, "pos", start)
            line = Source(name, text).place_at(offset).line
            cause = getattr(error, "msg", "too deeply nested or too long")
            raise InputError(f"{name}, line {line}: not valid JSON ({cause}); mend it, or export it again") from None
        values.append(value)
        offsets.append(start)
    return values, offsets


def yaml_value(text: str, name: str) -> Any:
    """The first document, with every scalar as its text, so that an intent named `yes` stays one."""
    stack: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append([])
                if len(stack) > _MAX_DEPTH:
                    raise InputError(f"{name}: nested more than {_MAX_DEPTH} levels deep; is this the right file?")
            elif isinstance(event, yaml.CollectionEndEvent):
                items = stack.pop()
                pairs = zip(items[::2], items[1::2], strict=False)
                is_list = isinstance(event, yaml.SequenceEndEvent)
                stack[-1].append(items if is_list else _object([p for p in pairs if isinstance(p[0], str)]))
            elif isinstance(event, yaml.NodeEvent):
                stack[-1].append(getattr(event, "value", None))
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(f"{where}: not valid YAML ({getattr(error, 'problem', error)}); mend it") from None
    return stack[0][0] if stack[0] else None


def dig(value: Any, *keys: str) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: Any, *keys: str) -> list[Any]:
    """The list at a path of keys, or an empty one."""
    found = dig(value, *keys)
    return found if isinstance(found, list) else []
