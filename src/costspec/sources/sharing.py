"""The columns that two tables have in common, which show which row of one is which row of the other."""

from typing import NamedTuple

from costspec.data.matching import KEY, SHARED
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.words import quote
from costspec.sources.headers import header_key, is_like_id
from costspec.sources.roles import Roles

Shared = tuple[tuple[str, str], ...]
"""Pairs of a role and a column."""


class InBoth(NamedTuple):
    """The same roles, with each table's own column."""

    a: Shared
    b: Shared

    @property
    def has_others(self) -> bool:
        """Whether they share more than ids and texts."""
        return any(role != "text" for role, _ in self.a)


def in_both(a: Roles, b: Roles, *, named_id: str | None) -> InBoth:
    """The texts; and unless the user has named the id, whatever else both have and neither uses."""
    pairs = {}
    a_texts = a.candidates("text")
    b_texts = b.candidates("text")
    if a_texts and b_texts:
        alike = ((mine, theirs) for mine in a_texts for theirs in b_texts if header_key(mine) == header_key(theirs))
        pairs["text"] = next(alike, (a_texts[0], b_texts[0]))
    if named_id is None:
        pairs |= _others(a, b)
    for roles in (a, b):
        if named_id is not None and not roles.candidates("id"):
            raise InputError(
                f"{roles.table.name}: no column is named {quote(named_id)} or id, so its rows cannot be matched by "
                f"{keyword('id')}; add one, or rename it"
            )
    return InBoth(
        tuple((role, mine) for role, (mine, _) in pairs.items()),
        tuple((role, theirs) for role, (_, theirs) in pairs.items()),
    )


def _others(a: Roles, b: Roles) -> dict[str, tuple[str, str]]:
    pairs = {}
    a_unused = a.unused()
    b_unused = {header_key(column): column for column in b.unused()}
    for column in a_unused:
        if header_key(column) in b_unused and not a.holds_names(column):
            pairs[(KEY if is_like_id(column) else SHARED) + column] = (column, b_unused[header_key(column)])
    # One table's id may have another name in the other.
    a_ids = a.candidates("id")
    b_ids = b.candidates("id")
    if a_ids and not b_ids:
        pairs = {SHARED + column: (a_ids[0], column) for column in b_unused.values() if is_like_id(column)} | pairs
    if b_ids and not a_ids:
        pairs = {SHARED + column: (column, b_ids[0]) for column in a_unused if is_like_id(column)} | pairs
    return pairs
