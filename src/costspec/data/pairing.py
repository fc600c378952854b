"""Which row of one table is the same message as which row of another."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from costspec.costs.arrays import Ints
from costspec.data.rows import Rows
from costspec.errors import InputError
from costspec.language.words import how_many, quoted

_EXAMPLES = 3


class PairingError(InputError):
    """Two tables do not hold the same messages."""


class Aligned(NamedTuple):
    """Two tables of the same messages."""

    a: Rows
    b: Rows
    # For each row of a, its row in b.
    b_rows: Ints | slice = slice(None)


def refuse_unnamed(name: str, number: int) -> NoReturn:
    """Stop at rows that have no id."""
    raise PairingError(f"{name}: {how_many(number, 'row has', 'rows have')} no id; give each row its own")


def refuse_repeated(name: str, number: int, examples: Sequence[str]) -> NoReturn:
    """Stop at ids that several rows share."""
    problem = f"{how_many(number, 'id is', 'ids are')} repeated, such as {quoted(examples[:_EXAMPLES])}"
    raise PairingError(f"{name}: {problem}; give each row its own")


def refuse_missing(has: str, lacks: str, number: int, examples: Sequence[str]) -> NoReturn:
    """Stop at ids that only one of the tables has."""
    verb = "is" if number == 1 else "are"
    problem = f"{how_many(number, 'id')} of {has} {verb} missing, such as {quoted(examples[:_EXAMPLES])}"
    raise PairingError(f"{lacks}: {problem}; use the same messages in both")


def _require_own_ids(rows: Rows) -> None:
    if "" in rows.row_of_id:
        refuse_unnamed(rows.place(rows.ids.index("")), rows.ids.count(""))
    if len(rows.row_of_id) < len(rows):
        repeated = [name for name, uses in Counter(rows.ids).items() if uses > 1]
        refuse_repeated(rows.origin, len(repeated), repeated)


def _require_ids_of(has: Rows, other: Rows) -> None:
    if missing := sorted(has.row_of_id.keys() - other.row_of_id.keys()):
        refuse_missing(has.origin, other.origin, len(missing), missing)


def align(a: Rows, b: Rows, *, b_may_have_more: bool = False) -> Aligned:
    """By id where both have ids, else by order."""
    if "id" not in a.names or "id" not in b.names:
        if len(a) != len(b):
            raise PairingError(
                f"{a.origin} has {how_many(len(a), 'row')} and {b.origin} has {len(b):,}, so they cannot be "
                "matched by order; give both an id column"
            )
        return Aligned(a, b)
    _require_own_ids(a)
    _require_own_ids(b)
    if a.ids == b.ids:
        return Aligned(a, b)
    _require_ids_of(a, b)
    if not b_may_have_more:
        _require_ids_of(b, a)
    return Aligned(a, b, np.fromiter(map(b.row_of_id.__getitem__, a.ids), np.intp, len(a)))


def wording(text: str | None) -> str:
    """A message's letters and digits, in which two copies of it agree however each was saved."""
    return "".join(filter(str.isalnum, (text or "").casefold()))


def require_same_texts(a: Rows, b: Rows) -> None:
    """Where rows are matched by order, their texts show whether that is right."""
    for row, (mine, theirs) in enumerate(zip(a.names["text"].tolist(), b.names["text"].tolist(), strict=True)):
        if mine != theirs and wording(mine) != wording(theirs):
            raise PairingError(f"{a.place(row)}: the text differs from that at {b.place(row)}; give both an id column")
