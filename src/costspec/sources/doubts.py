"""Columns that play no role, but whose name or shape says that they could change the result. Each stops the run."""

import re
from collections.abc import Sequence
from math import isclose

from costspec.costs.naming import Naming
from costspec.data.matching import are_row_numbers
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.words import quote, quoted
from costspec.sources.handed import as_flag
from costspec.sources.headers import NOUNS, UNNAMED, header_key, is_like_id, likeness_to_header, mentions, words_of
from costspec.sources.numbers import read_count, read_number
from costspec.sources.roles import Roles

_THINGS = "(messages?|msgs?|rows?|samples?|examples?|utterances?|ids?)"
# These count or weigh messages in any table; and these, as pandas, Polars and SQL name a group's size, only
# where no id or text shows each row to be one message.
_COUNTING = re.compile(
    f"(total)?{_THINGS}?(counts?|cnt|freq|frequency|weights?|volume|support|occurrences)|count(of.*|star|1)"
    f"|(n|num|number|total)(of)?{_THINGS}"
)
_GROUP_SIZE = re.compile("n|num|number|size|len|0|rows|total|messages")
# A header with one of these words measures each message, or numbers it.
_MEASURES = {
    "ms",
    "seconds",
    "latency",
    "time",
    "timestamp",
    "tokens",
    "words",
    "chars",
    "index",
    "idx",
    "year",
    "seed",
    *NOUNS,
}
_HAND_OFF = re.compile("hand(ed)?(off|over)|handed|escalat|fallback|fellback|abstain|defer")
_WISHES = {"should", "needs", "need", "requires", "required"}
_SYSTEM = re.compile("(model|system|classifier|llm|provider|variant|engine)(name|id|version)?")


def refuse_counts(roles: Roles, *, by_shape: bool = True) -> None:
    """Left unread, a column of counts would make each group pass for one message."""
    has_counts = bool(roles.candidates("count"))
    has_messages = bool(roles.candidates("id") or roles.candidates("text"))
    for column in roles.unused():
        key = header_key(column)
        if has_counts and "weight" not in key:
            continue
        numbers = _numbers(roles.filled(column))
        if not numbers:
            continue
        is_named = _COUNTING.fullmatch(key) or (_GROUP_SIZE.fullmatch(key) and not has_messages)
        if is_named and numbers.count(1) == len(numbers) and _numbers(roles.table.distinct(column)) == [1]:
            continue
        if is_named or (by_shape and not has_messages and _is_shaped_like_counts(roles, column, numbers)):
            raise _counts_error(roles.table.name, column, can_count=not has_counts and _are_whole(numbers))


def _numbers(cells: Sequence[str | None]) -> list[float]:
    """Empty unless all are numbers. Those that are missing are left out."""
    numbers: list[float] = []
    for cell in cells:
        try:
            numbers.append(read_count(cell))
        except ValueError:
            try:
                numbers.append(read_number(cell))
            except ValueError:
                return []
    return [number for number in numbers if number == number]


def _are_whole(numbers: Sequence[float]) -> bool:
    return all(number % 1 == 0 for number in numbers)


def _is_shaped_like_counts(roles: Roles, column: str, numbers: Sequence[float]) -> bool:
    """Whole numbers, or shares of a whole, in a table where no two rows say the same."""
    if column == UNNAMED or is_like_id(column) or not _MEASURES.isdisjoint(words_of(column)) or min(numbers) < 0:
        return False
    if mentions(column, "truth") or mentions(column, "prediction") or likeness_to_header([column]):
        return False
    if _are_whole(numbers):
        if max(numbers) <= 1 or (len(numbers) > 2 and are_row_numbers(roles.filled(column))):
            return False
    elif not any(isclose(sum(numbers), whole, rel_tol=0.01) for whole in (1, 100)):
        return False
    names = [roles.head(name) for role in ("truth", "prediction") for name in roles.candidates(role)]
    rows = len(roles.head(column))
    # The rows may also have been grouped by a day or a channel, each of which then has several.
    others = [*roles.unused(), *roles.chosen.values(), *roles.candidates("confidence")]
    strata: list[list[str | None]] = []
    for cells in sorted((roles.head(other) for other in others if other != column), key=lambda cells: len(set(cells))):
        if cells not in names and 2 * len(set(zip(*strata, cells, strict=True))) <= rows + 1:
            strata.append(cells)
    return len(set(zip(*names, *strata, strict=True))) == rows


def _counts_error(origin: str, column: str, *, can_count: bool) -> InputError:
    otherwise = f"if each row is one message, say {keyword('ignore', column)}"
    if can_count:
        problem = f"{quote(column)} may count messages, and then a row is not one message"
        return InputError(f"{origin}: {problem}. If it does, say {keyword('count', column)}; {otherwise}")
    return InputError(
        f"{origin}: {quote(column)} may weigh the rows, and only whole counts of messages can. Put those in a column "
        f'named count, or give shares of the truths under "traffic" in the spec; to weigh all messages alike, '
        f"say {keyword('ignore', column)}"
    )


def refuse_handoffs(roles: Roles, naming: Naming) -> None:
    """Left unread, a column of the system's own hand-offs would make them pass for answers."""
    for column in roles.unused():
        if mentions(column, "truth") or not _WISHES.isdisjoint(words_of(column)):
            continue
        cells = set(roles.filled(column))
        marks = [cell for cell in cells if naming.means_handoff(cell) or _HAND_OFF.match(header_key(cell))]
        if _HAND_OFF.search(header_key(column)) and None not in map(as_flag, cells):
            if not any(map(as_flag, roles.table.distinct(column))):
                continue
            argument = column
        elif len(marks) == 1 and len(cells) <= 4 and not any(map(naming.spelt, cells - set(marks))):
            argument = f"{column}={marks[0]}"
        else:
            continue
        raise InputError(
            f"{roles.table.name}: {quote(column)} may record the system's own hand-offs, which would otherwise be "
            f"scored as answers. If it does, say {keyword('handed', argument)}; if not, {keyword('ignore', column)}"
        )


def refuse_systems(parts: Sequence[Roles], origin: str) -> None:
    """Left unread, a column of models would pool them."""
    values: dict[str, dict[str | None, None]] = {}
    for roles in parts:
        for column in roles.unused():
            if _SYSTEM.fullmatch(header_key(column)) and not roles.holds_names(column):
                values.setdefault(column, {}).update(dict.fromkeys(roles.table.distinct(column)))
    for column, cells in values.items():
        if len(names := list(filter(None, cells))) > 1:
            raise systems_error(origin, column, f"it holds {quoted(names, 4)}")


def systems_error(origin: str, column: str, evidence: str) -> InputError:
    """The error for a column that may tell systems apart."""
    return InputError(
        f"{origin}: {quote(column)} may tell systems apart, since {evidence}. If it does, say "
        f"{keyword('systems', column)}; if all rows are one system's, {keyword('ignore', column)}"
    )
