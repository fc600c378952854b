"""What every table of predictions can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from costspec.errors import InputError
from costspec.sources.columns import Locate, numbered
from costspec.sources.rows import Rows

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

    def __post_init__(self) -> None:
        if self.matrix_rows not in (None, "truth", "prediction"):
            raise InputError("rows must be truth or prediction")


class Table(ABC):
    name: str
    columns: Sequence[str]
    # Set by formats that know their own columns.
    roles: Chosen | None = None
    # Why a role cannot be had, by role.
    lacks: Mapping[str, str] = {}
    # Shown beside every result, and beside one that has no threshold.
    note: str | None = None
    unthresholded_note: str | None = None
    # Whether its rows can be fetched one by one.
    has_order = True
    # Whether a careful reader may succeed where the engine failed.
    may_be_untidy = False

    @abstractmethod
    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """These columns, whole and in the rows' order."""

    def fetch(self, chosen: Chosen) -> Rows:
        values, locate = self.values(list(chosen.values()))
        return Rows.of(self.name, dict(zip(chosen, values, strict=True)), locate)

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        return self.fetch(chosen).grouped(thresholds)

    def frame(self, chosen: Chosen) -> tuple["Frame", Chosen] | None:
        """The table in an engine that can join it, with these columns' names there."""
        return None


class MemoryTable(Table):
    def __init__(self, name: str, data: Mapping[str, Any], locate: Locate | None = None) -> None:
        self.name, self.columns, self._data = name, list(data), data
        self._locate = locate or numbered(name)

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        return [self._data[column] for column in columns], self._locate


def known_table(name: str, by_role: Mapping[str, Any], locate: Locate | None = None) -> MemoryTable:
    table = MemoryTable(name, by_role, locate)
    table.roles = {role: role for role in by_role}
    return table
