"""Which row of one table is the same message as which row of another."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from costspec.costs.levels import Ints
from costspec.errors import InputError
from costspec.language.words import counted, quoted
from costspec.sources.rows import Rows


class PairingError(InputError):
    """Two tables do not hold the same messages."""


class Aligned(NamedTuple):
    a: Rows
    b: Rows
    # For each row of a, its row in b.
    b_rows: Ints | slice


def refuse_unnamed(name: str, number: int) -> NoReturn:
    raise PairingError(f"{name}: {counted(number, 'row has', 'rows have')} no id; give each row its own")


def refuse_repeated(name: str, number: int, examples: Sequence[str]) -> NoReturn:
    told = f"{counted(number, 'id is', 'ids are')} repeated, such as {quoted(examples[:3])}"
    raise PairingError(f"{name}: {told}; give each row its own")


def refuse_missing(has: str, lacks: str, number: int, examples: Sequence[str]) -> NoReturn:
    told = f"{counted(number, 'id')} of {has} {'is' if number == 1 else 'are'} missing, such as {quoted(examples[:3])}"
    raise PairingError(f"{lacks}: {told}; use the same messages in both")


def _check_ids(rows: Rows) -> None:
    if "" in rows.row_of_id:
        refuse_unnamed(rows.place(rows.ids.index("")), rows.ids.count(""))
    if len(rows.row_of_id) < len(rows):
        repeated = [name for name, uses in Counter(rows.ids).items() if uses > 1]
        refuse_repeated(rows.origin, len(repeated), repeated)


def align(a: Rows, b: Rows, *, b_may_have_more: bool = False) -> Aligned:
    """By id where both have ids, else by order."""
    if "id" not in a.names or "id" not in b.names:
        if len(a) != len(b):
            raise PairingError(
                f"{a.origin} has {counted(len(a), 'row')} and {b.origin} has {len(b):,}, so they cannot be "
                "matched by order; give both an id column"
            )
        return Aligned(a, b, slice(None))
    _check_ids(a)
    _check_ids(b)
    if a.ids == b.ids:
        return Aligned(a, b, slice(None))
    for has, lacks in [(a, b)] if b_may_have_more else [(a, b), (b, a)]:
        if missing := sorted(has.row_of_id.keys() - lacks.row_of_id.keys()):
            refuse_missing(has.origin, lacks.origin, len(missing), missing)
    return Aligned(a, b, np.fromiter(map(b.row_of_id.__getitem__, a.ids), np.intp, len(a)))


def require_same_texts(a: Rows, b: Rows) -> None:
    """Where rows are matched by order, their texts show whether that is right."""
    for row, texts in enumerate(zip(a.names["text"].tolist(), b.names["text"].tolist(), strict=True)):
        if len({"".join(filter(str.isalnum, (text or "").casefold())) for text in set(texts)}) > 1:
            raise PairingError(f"{a.place(row)}: the text differs from that at {b.place(row)}; give both an id column")
