"""What every table of predictions can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from costspec.costs.arrays import Floats
from costspec.data.rows import Locate, Rows, numbered
from costspec.errors import InputError
from costspec.sources.arrays import rows_of
from costspec.sources.numbers import numbers

if TYPE_CHECKING:
    from costspec.sources.tables.frames import Frame

Chosen = Mapping[str, str]
"""A column for each role."""

# From this size on, DuckDB's speed pays for its start.
LARGE = 4_000_000


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the user said about a file."""

    columns: Chosen = field(default_factory=dict)
    sheet: str | None = None
    matrix_rows: str | None = None
    # The columns were named for another file, so this one need not have them.
    lenient: bool = False
    # "train", "validation" or "test": which messages to take from a file that marks its own splits. None takes all.
    split: str | None = None

    def __post_init__(self) -> None:
        if self.matrix_rows not in (None, "truth", "prediction"):
            raise InputError("rows must be truth or prediction")


class Fetched(NamedTuple):
    """Rows, and the columns of class scores that were read with them."""

    rows: Rows
    scores: Sequence[Floats]


class Table(ABC):
    """Named columns in a file, a frame or memory. Nothing is read until it is asked for."""

    name: str
    columns: Sequence[str]
    # Set by formats that know their own columns.
    roles: Chosen | None = None
    # Why a role cannot be had, by role.
    lacks: Mapping[str, str] = {}
    # Shown beside every result, beside one that has no threshold, and beside one that has.
    note: str | None = None
    unthresholded_note: str | None = None
    thresholded_note: str | None = None
    # What to do where it holds names that the spec lacks.
    stale_labels_remedy: str | None = None
    # Whether its rows can be fetched one by one.
    has_order = True
    # Whether a careful reader may succeed where the engine failed.
    may_be_untidy = False
    # Whether its reader built the ids from the texts, so that they say no more than those do.
    has_built_ids = False
    # A lazy frame's own object. Each read evaluates it anew, and may get its rows in another order.
    lazy_source: object = None

    @abstractmethod
    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """These columns, whole and from one read, so that their rows belong together."""

    def fetch(self, chosen: Chosen, score_columns: Sequence[str] = ()) -> Fetched:
        """Every row."""
        values, locate = self.values([*chosen.values(), *score_columns])
        rows = rows_of(self.name, dict(zip(chosen, values, strict=False)), locate)
        return Fetched(rows, [numbers(column, "a class's score", locate) for column in values[len(chosen) :]])

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        """The rows in groups that none of these thresholds splits."""
        return self.fetch(chosen).rows.grouped(thresholds)

    def frame(self, chosen: Chosen) -> tuple["Frame", Chosen] | None:
        """The table in an engine that can join it, with these columns' names there."""
        return None

    def snapshot(self, columns: Sequence[str]) -> "Table":
        """These columns, read once and kept."""
        values, locate = self.values(columns)
        return MemoryTable(self.name, dict(zip(columns, values, strict=True)), locate)


class MemoryTable(Table):
    """A list, array or series for each column."""

    def __init__(self, name: str, data: Mapping[str, Any], locate: Locate | None = None) -> None:
        self.name = name
        self.columns = list(data)
        self._data = data
        self._locate = locate or numbered(name)

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """The containers themselves."""
        return [self._data[column] for column in columns], self._locate


def known_table(name: str, by_role: Mapping[str, Any], locate: Locate | None = None) -> MemoryTable:
    """A table whose columns are named by their roles."""
    table = MemoryTable(name, by_role, locate)
    table.roles = {role: role for role in by_role}
    return table
