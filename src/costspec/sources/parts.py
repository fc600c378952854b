"""One table of a system's predictions, and which of its columns plays which role."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from costspec.costs.naming import Naming
from costspec.data.rows import Rows, concat
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.words import listing, quote
from costspec.sources.class_scores import stacked
from costspec.sources.probabilities import as_probabilities, class_of_column, require_kind, with_probabilities
from costspec.sources.roles import Roles, header_key
from costspec.sources.tables.base import Chosen, Hints, Table
from costspec.sources.tables.formats import open_tables


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read predictions."""

    hints: Hints = field(default_factory=Hints)
    # The classes that integers stand for.
    classes: Sequence[str] | None = None
    scores: str = "probabilities"
    # A table that holds the truths, where the predictions have none; and the argument that gives one.
    truths: Any = None
    truths_keyword: str = "truths"
    # Whether rows that share an id are one unit. The id column is then also read as the role "unit".
    repeats: bool = False

    def __post_init__(self) -> None:
        require_kind(self.scores)


class Request(NamedTuple):
    """What to read besides the truth, the prediction, and any count and segment."""

    confidence: bool = False
    probabilities: bool = False
    # Roles to read where the table has them.
    optional: tuple[str, ...] = ()


def _named_columns(table: Table, hints: Hints, optional: Collection[str]) -> dict[str, str]:
    """The columns that are known for this table. A name that was given may be meant for another file."""
    named = {}
    for role, name in hints.columns.items():
        may_be_absent = hints.lenient or role in optional
        if not may_be_absent or header_key(name) in map(header_key, table.columns):
            named[role] = name
    if table.roles is None:
        return named
    return {role: name for role, name in named.items() if role == "segment"} | dict(table.roles)


def read_messages(data: Any, reading: Reading, needed: Sequence[str], optional: Sequence[str] = ()) -> Rows:
    """A table of labelled messages, with no predictions."""
    parts = []
    for table in open_tables(data, reading.hints):
        named = _named_columns(table, reading.hints, ["segment"])
        roles = Roles(table.name, table.columns, {role: named[role] for role in (*needed, *optional) if role in named})
        chosen = {role: roles.require(role) for role in needed}
        chosen |= {role: column for role in optional if (column := roles.find(role))}
        parts.append(table.fetch(chosen).rows)
    return replace(concat(listing((part.origin for part in parts), 2), parts), numbering=reading.classes)


class Part:
    """One file or frame of predictions."""

    def __init__(self, table: Table, naming: Naming, reading: Reading) -> None:
        self.table = table
        self._naming = naming
        self._reading = reading
        self._truths_elsewhere = reading.truths is not None
        if self._truths_elsewhere:
            ours = {role: name for role, name in reading.hints.columns.items() if role != "truth"}
            named = _named_columns(table, replace(reading.hints, columns=ours), ["text", "segment"])
        else:
            named = _named_columns(table, reading.hints, ["text"])
        self._roles = Roles(table.name, table.columns, named)
        self.class_columns = self._find_class_columns(taken=named.values())
        self._roles.set_aside(self.class_columns)
        self._has_own_predictions = self.find("prediction") is not None or not self.class_columns

    def _find_class_columns(self, taken: Collection[str]) -> dict[str, str]:
        """Each column of scores, with its class. A few columns that merely share a class's name are none."""
        if self.table.roles:
            return {}
        classes = {}
        for column in self.table.columns:
            if column not in taken and (name := class_of_column(column, self._naming, self._reading.classes)):
                classes[column] = name
        if len(classes) < 2 or 2 * len(classes) < len(self._naming.truths):
            return {}
        self._refuse_two_meanings(list(classes))
        self._naming.classes(classes.values())
        return classes

    def _refuse_two_meanings(self, columns: Sequence[str]) -> None:
        """Where the classes are numbers, only columns that count up from 0 are surely positions."""
        numbering = self._reading.classes
        as_names = [class_of_column(column, self._naming, None) for column in columns]
        as_positions = [class_of_column(column, self._naming, numbering) for column in columns]
        if numbering and set(as_names) == set(numbering) and as_positions not in (as_names, list(numbering)):
            raise InputError(
                f"{self.table.name}: its columns are named after the classes, which are numbers, so an integer could "
                f"be a name or a position; leave out {keyword('classes')} if they are names"
            )

    def find(self, role: str) -> str | None:
        """The column that plays this role, if one does."""
        return self._roles.find(role, truths_elsewhere=self._truths_elsewhere)

    def _require(self, role: str) -> str:
        if role in self.table.lacks and not self.find(role):
            raise InputError(f"{self.table.name}: {self.table.lacks[role]}")
        remedy = ""
        if role != "confidence":
            remedy = f", or give a file of truths with {keyword(self._reading.truths_keyword)}"
        return self._roles.require(role, truths_elsewhere=self._truths_elsewhere, remedy=remedy)

    def _derived_roles(self, request: Request) -> Sequence[str]:
        """The roles that must come from the probabilities."""
        if not self._has_own_predictions:
            return ["prediction", "confidence"]
        if self.class_columns and request.confidence and not self.find("confidence"):
            return ["confidence"]
        return []

    def chosen(self, request: Request) -> dict[str, str]:
        """The column for each role that is read."""
        required = ["truth", "prediction"]
        optional = ["count", "segment", *request.optional]
        if request.confidence:
            required.append("confidence")
        if self._truths_elsewhere:
            required.remove("truth")
            optional += ["id", "text"]
        derived = self._derived_roles(request)
        chosen = {role: self._require(role) for role in required if role not in derived}
        if self._reading.repeats:
            chosen["unit"] = self._require("id")
        return chosen | {role: column for role in optional if role not in derived and (column := self.find(role))}

    def score_columns(self, request: Request) -> list[str]:
        """The columns of class scores that are read."""
        if request.probabilities or self._derived_roles(request):
            return list(self.class_columns)
        return []

    def fetch(self, request: Request, snapshot: Table | None = None) -> Rows:
        """Every row, with all columns from one read: of the table, or of a snapshot of it."""
        rows, scores = (snapshot or self.table).fetch(self.chosen(request), self.score_columns(request))
        rows = replace(rows, numbering=self._reading.classes)
        if not scores:
            return rows
        classes = list(self.class_columns.values())
        probabilities = as_probabilities(stacked(scores), classes, self._reading.scores, rows.place)
        return with_probabilities(rows, probabilities, self._naming)

    def summarise(self, thresholds: Sequence[float]) -> Rows:
        """The rows in groups that none of these thresholds splits."""
        request = Request(confidence=bool(thresholds))
        if self._derived_roles(request):
            return self.fetch(request).grouped(thresholds)
        chosen = self.chosen(request)
        rows = self.table.summarise(chosen, thresholds)
        if rows.count is not None and rows.count.max(initial=0) == 1 and "count" not in chosen:
            self._refuse_counts_under_the_name_id()
        return replace(rows, numbering=self._reading.classes)

    def _refuse_counts_under_the_name_id(self) -> None:
        """pandas' `groupby().count()` leaves each pair once, with its count under the name of the id column."""
        columns = self._roles.named({"id"})
        if self.table.roles is not None or not self.table.has_order or not columns:
            return
        ids = self.table.fetch({"id": columns[0]}).rows.ids
        if all(map(str.isdecimal, ids)) and 1 < len(set(ids)) <= len(ids) / 2:
            raise InputError(
                f"{self.table.name}: no pair of names repeats but the ids do, so {quote(columns[0])} may count "
                f"messages; say {keyword('count', columns[0])}, or give each row its own id"
            )

    def to_join(self, thresholds: Sequence[float]) -> Chosen | None:
        """The columns that an engine needs to pair this table by id; None where it cannot."""
        request = Request(confidence=bool(thresholds), optional=("id",))
        if self._truths_elsewhere or self._derived_roles(request) or not self.find("id"):
            return None
        return {role: column for role, column in self.chosen(request).items() if role != "segment"}
