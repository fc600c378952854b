"""A regular expression as Python's `re` parses it, and whether it is small enough to run."""

import re
from typing import Any

# A counted repeat is compiled as that many copies, of a few hundred bytes each.
_MOST_PARTS = 50_000
_DEEPEST = 40

Node = tuple[str, Any]
"""A kind, such as LITERAL or BRANCH, and what `re` keeps for it."""


def parsed(pattern: str) -> tuple[Any, int]:
    """Its sequence of nodes, and its flags. `re` has no public parser, and no other is sure to agree with it."""
    sequence = re._parser.parse(pattern)  # type: ignore[attr-defined]
    return sequence, sequence.state.flags


def nodes_of(sequence: Any) -> list[Node]:
    """With each kind as text."""
    return [(str(kind), value) for kind, value in sequence]


def why_too_large(pattern: str) -> str | None:
    """None for a valid pattern that is safe to compile."""
    sequence, _ = parsed(pattern)
    pending = [(sequence, 1, 0)]
    parts = 0
    while pending:
        sequence, copies, depth = pending.pop()
        if depth > _DEEPEST:
            return f"the pattern nests more than {_DEEPEST} groups and repeats"
        for kind, value in nodes_of(sequence):
            parts += copies * (len(value) if kind == "IN" else 1)
            times = value[0] + 1 if kind.endswith("_REPEAT") else 1
            pending += [(inner, copies * times, depth + 1) for inner in _inner(kind, value)]
        if parts > _MOST_PARTS:
            return f"with its repeats written out, the pattern has more than {_MOST_PARTS:,} parts"
    return None


def _inner(kind: str, value: Any) -> list[Any]:
    if kind == "BRANCH":
        return list(value[1])
    if kind == "ATOMIC_GROUP":
        return [value]
    if kind == "GROUPREF_EXISTS":
        return [sequence for sequence in value[1:] if sequence is not None]
    if kind in ("SUBPATTERN", "ASSERT", "ASSERT_NOT") or kind.endswith("_REPEAT"):
        return [value[-1]]
    return []
