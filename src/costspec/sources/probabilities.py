"""A score for every class: probabilities, log-probabilities or logits."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from costspec.costs.levels import Floats
from costspec.costs.naming import Naming, class_number
from costspec.errors import InputError
from costspec.sources.columns import Coded, Locate
from costspec.sources.rows import Rows

KINDS = ("probabilities", "log-probabilities", "logits")

_PREFIX = re.compile(r"(p|probs?|proba|probabilit(y|ies)|scores?|logits?|logprobs?)[_.: ]", re.IGNORECASE)
_ROUNDING = 0.03


def class_columns(columns: Sequence[str], naming: Naming, classes: Sequence[str] | None) -> dict[str, str]:
    """The columns that are named after a class, with that class."""
    found = {}
    for column in columns:
        bare = column[prefix.end() :] if (prefix := _PREFIX.match(column)) else column
        number = class_number(bare) if classes else None
        if classes and number is not None and number < len(classes):
            found[column] = classes[number]
        elif name := naming.spelt(column) or naming.spelt(bare):
            found[column] = name
    return found


def classes_of(scores: Any, naming: Naming, given: Sequence[str] | None) -> Sequence[str]:
    """The classes of a table's columns. A data frame's own column names come first."""
    columns = [str(name) for name in getattr(scores, "column_names", getattr(scores, "columns", ()))]
    if columns and len(named := class_columns(columns, naming, given)) == len(columns):
        return naming.classes(named.values())
    if not given:
        raise InputError("give classes=, in the order of the probabilities' columns")
    return given


def as_probabilities(scores: Any, kind: str, width: int, locate: Locate) -> Floats:
    if kind not in KINDS:
        raise InputError(f"scores must be one of {', '.join(KINDS)}, not {kind}")
    try:
        table: Floats = np.asarray(scores)
        table = table if table.dtype in (np.float32, np.float64) else table.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError("the probabilities must be a table of numbers, a row per message") from None
    if table.ndim != 2 or table.shape[1] != width:
        raise InputError(f"the probabilities have the shape {table.shape}; {width} classes need a column each")
    with np.errstate(invalid="ignore", over="ignore"):
        if kind != "probabilities":
            table = np.exp(table - table.max(axis=1, keepdims=True) if kind == "logits" else table)
        totals = table @ np.ones(width, table.dtype)
        if kind == "logits":
            table /= totals[:, None]
            totals /= totals
    sound = np.abs(totals - 1) <= _ROUNDING
    if table.size and not table.min() >= 0:
        sound &= table.min(axis=1) >= 0
    if not sound.all():
        row = int(np.argmin(sound))
        if np.isnan(totals[row]):
            raise InputError(f"{locate(row)}: a class has no score; fill in every one")
        raise InputError(
            f"{locate(row)}: these are not {kind}: they sum to {totals[row]:.4g}, or one is negative. Give a "
            "column for every class, and declare other scores with --scores logits or log-probabilities"
        )
    return table


def with_probabilities(rows: Rows, scores: Any, classes: Sequence[str], kind: str) -> Rows:
    """The rows with their probabilities. Unless they have their own, the prediction is the likeliest class."""
    table = as_probabilities(scores, kind, len(classes), rows.place)
    if rows.names and len(table) != len(rows):
        raise InputError(f"{rows.origin}: {len(rows):,} truths, but {len(table):,} rows of probabilities")
    rows = replace(rows, probabilities=table, classes=tuple(classes))
    if "prediction" in rows.names and rows.confidence is not None:
        return rows
    best = table.argmax(axis=1)
    rows = replace(rows, confidence=table[np.arange(len(table)), best])
    if "prediction" in rows.names:
        return rows
    return replace(rows, predictions_are_names=True).with_names(prediction=Coded(best, classes))
