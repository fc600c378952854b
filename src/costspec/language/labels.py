"""A label set, as a source hands it to the checker."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from costspec.language.diagnostics import Place


@dataclass(frozen=True)
class LabelSet:
    names: Sequence[str]
    # Whether a name's position is its class number.
    ordered: bool = False
    # What the source itself marks. Only `init` uses these: a spec must say so in its own text.
    fallbacks: Sequence[str] = ()
    out_of_scope: Sequence[str] = ()
    teams: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    # Where the name at a position was written, for sources that can list one twice.
    locate: Callable[[int], Place] | None = None


def by_number(mapping: Mapping[Any, Any]) -> LabelSet | None:
    """The names of an id-to-name or name-to-id mapping. They are ordered if their numbers run from 0."""

    def all_numbers(values: Iterable[object]) -> bool:
        return all(re.fullmatch("[0-9]{1,9}", str(value)) for value in values)

    if all_numbers(mapping) and all(isinstance(name, str) for name in mapping.values()):
        pairs = sorted((int(number), str(name)) for number, name in mapping.items())
    elif all_numbers(mapping.values()):
        pairs = sorted((int(number), str(name)) for name, number in mapping.items())
    else:
        return None
    return LabelSet([name for _, name in pairs], ordered=[number for number, _ in pairs] == list(range(len(pairs))))
