"""What the parts of a diff share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


def changed(old: Mapping[Key, Value], new: Mapping[Key, Value]) -> Iterator[tuple[Key, Value | None, Value | None]]:
    """Each key whose value differs, with both values. One that is absent is None."""
    for key in sorted({*old, *new}, key=str):
        if old.get(key) != new.get(key):
            yield key, old.get(key), new.get(key)


def membership(old: Iterable[str], new: Iterable[str], what: str) -> Iterator[str]:
    """A sentence for each name that has joined or left."""
    before = set(old)
    after = set(new)
    yield from (f"{name} is now {what}" for name in sorted(after - before))
    yield from (f"{name} is no longer {what}" for name in sorted(before - after))
