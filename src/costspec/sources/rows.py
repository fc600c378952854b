"""Predictions in memory: single messages, or groups of alike ones with their counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from costspec.costs.levels import Flags, Floats, Ints
from costspec.errors import InputError
from costspec.language.words import listing
from costspec.sources.columns import Coded, Locate, counts, encode, numbers
from costspec.sources.grouping import Codes, group

NUMERIC_ROLES = ("confidence", "count")


def reaches(confidence: Floats, threshold: float | Floats) -> Flags:
    """Equal answers. Compared at the column's own precision."""
    with np.errstate(over="ignore"):
        answered: Flags = confidence >= np.asarray(threshold).astype(confidence.dtype)
    return answered


@dataclass(frozen=True)
class Rows:
    origin: str
    # By role: truth, prediction, id, text, segment.
    names: Mapping[str, Coded]
    confidence: Floats | None = None
    count: Ints | None = None
    probabilities: Floats | None = None
    classes: Sequence[str] = ()
    # None for groups, which have no one place.
    locate: Locate | None = field(default=None, repr=False)
    # Set where they come from the classes' own names, which are then never read as class numbers.
    predictions_are_names: bool = False

    @staticmethod
    def of(origin: str, columns: Mapping[str, Any], locate: Locate | None) -> "Rows":
        where = locate or (lambda _: origin)
        rows = Rows(
            origin,
            {role: encode(values, role) for role, values in columns.items() if role not in NUMERIC_ROLES},
            numbers(columns["confidence"], "the confidence", where) if "confidence" in columns else None,
            counts(columns["count"], where) if "count" in columns else None,
            locate=locate,
        )
        lengths = rows._lengths()
        if len(set(lengths.values())) > 1:
            told = listing(f"{role} has {length:,}" for role, length in lengths.items())
            raise InputError(f"{origin}: the lengths differ: {told}; give one of each per message")
        return rows

    def _lengths(self) -> dict[str, int]:
        arrays = {role: column.codes for role, column in self.names.items()}
        others = {"confidence": self.confidence, "count": self.count, "probabilities": self.probabilities}
        return {role: len(array) for role, array in (arrays | others).items() if array is not None}

    def __len__(self) -> int:
        return next(iter(self._lengths().values()), 0)

    def each_count(self) -> Ints:
        """How many messages each row stands for."""
        return np.ones(len(self), np.int64) if self.count is None else self.count

    def place(self, row: int) -> str:
        return self.locate(row) if self.locate else self.origin

    def with_names(self, **columns: Coded) -> "Rows":
        return replace(self, names={**self.names, **columns})

    def grouped(self, thresholds: Sequence[float]) -> "Rows":
        """Rows that no threshold tells apart, as one. Names need resolving only after this."""
        roles = [role for role in ("truth", "prediction", "segment") if role in self.names]
        columns: list[Codes] = [(self.names[role].codes, len(self.names[role].names)) for role in roles]
        confidence = None
        if thresholds and self.confidence is not None:
            stand_ins = np.array([np.nan, -np.inf, *sorted(thresholds)])
            band = (~np.isnan(self.confidence)).astype(np.min_scalar_type(len(stand_ins)))
            for threshold in thresholds:
                band += reaches(self.confidence, threshold)
            (*codes, bands), count = group([*columns, (band, len(stand_ins))], self.count)
            with np.errstate(over="ignore"):
                confidence = stand_ins[bands].astype(self.confidence.dtype)
        else:
            codes, count = group(columns, self.count)
        names = {role: Coded(part, self.names[role].names) for role, part in zip(roles, codes, strict=True)}
        return Rows(self.origin, names, confidence, count, predictions_are_names=self.predictions_are_names)

    @cached_property
    def ids(self) -> list[str]:
        return [(name or "").strip() for name in self.names["id"].tolist()]

    @cached_property
    def row_of_id(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    @staticmethod
    def concat(origin: str, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        roles = [role for role in parts[0].names if all(role in part.names for part in parts)]
        starts = np.cumsum([0, *map(len, parts)])

        def locate(row: int) -> str:
            part = int(np.searchsorted(starts, row, "right")) - 1
            return parts[part].place(row - int(starts[part]))

        confidences = [part.confidence for part in parts if part.confidence is not None]
        if len({confidence.dtype for confidence in confidences}) > 1:
            confidences = [confidence.astype(str).astype(np.float64) for confidence in confidences]
        tables = [part.probabilities for part in parts if part.probabilities is not None]
        if tables and any(part.classes != parts[0].classes for part in parts):
            raise InputError(f"{origin}: the files have different probability columns; give them the same ones")
        return Rows(
            origin,
            {role: Coded.concat([part.names[role] for part in parts]) for role in roles},
            np.concatenate(confidences) if len(confidences) == len(parts) else None,
            np.concatenate([part.each_count() for part in parts])
            if any(part.count is not None for part in parts)
            else None,
            np.concatenate(tables) if tables else None,
            parts[0].classes,
            locate if all(part.locate for part in parts) else None,
            parts[0].predictions_are_names,
        )
