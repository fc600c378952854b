"""Entries to scored systems."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from costspec.api.entries import Entry
from costspec.costs.axes import Decisions
from costspec.costs.compiled import Costs
from costspec.data.messages import Messages, RowError
from costspec.data.resolving import resolve
from costspec.data.rows import Rows
from costspec.errors import InputError
from costspec.evaluation.system import AdaptiveSystem, Description, FixedSystem, System
from costspec.evaluation.tally import Tally
from costspec.sources.parts import Request

# Up to this many messages, a fault is worth a second read to find its row.
_LOCATABLE = 2_000_000


def evaluate(costs: Costs, entries: Sequence[Entry]) -> list[System]:
    """Each entry, scored. One pass over a file serves all of its thresholds."""
    systems: list[System] = []
    for entry in entries:
        if entry.adapter is not None:
            rows = entry.predictions.rows(entry.every_row)
            messages, decide, note = entry.adapter.apply(resolve(costs, rows))
            description = _describe(entry, messages, messages.predicted.decisions, note)
            systems.append(AdaptiveSystem.of(description, messages, decide))
            continue
        same_file = [other for other in entries if other.predictions is entry.predictions]
        summary = entry.predictions.summary([threshold for other in same_file for threshold in other.thresholds])
        systems.append(_count(costs, entry, summary))
    return systems


def _count(costs: Costs, entry: Entry, summary: Rows) -> FixedSystem:
    try:
        messages = resolve(costs, summary)
        decisions = messages.predicted.at(entry.threshold)
    except RowError as error:
        raise _with_its_row(error, costs, entry, summary) from None
    return FixedSystem(_describe(entry, messages, decisions), Tally(messages, decisions, entry.price))


def _with_its_row(error: RowError, costs: Costs, entry: Entry, summary: Rows) -> RowError:
    """Groups have no place, so the rows are read again one by one, where that can be done."""
    if summary.messages <= _LOCATABLE:
        with suppress(InputError):
            rows = entry.predictions.rows(Request(confidence=entry.threshold is not None))
            try:
                resolve(costs, rows).predicted.at(entry.threshold)
            except RowError as located:
                return located
    return error


def _describe(entry: Entry, messages: Messages, decisions: Decisions, *more_notes: str) -> Description:
    predictions = entry.predictions
    reads_confidence = entry.every_row.confidence
    notes = predictions.notes
    if not reads_confidence and predictions.unthresholded_note:
        notes.append(predictions.unthresholded_note)
    if reads_confidence and predictions.thresholded_note:
        notes.append(predictions.thresholded_note)
    own = messages.predicted.decisions
    if entry.threshold and own.answered.any():
        if not decisions.answered.any():
            notes.append("the threshold hands off everything; check the confidences' scale")
        elif np.array_equal(decisions.codes, own.codes):
            notes.append("the threshold hands off nothing; check the confidences' scale")
    if not messages.cells.right.any() and own.is_intent.any():
        notes.append("no prediction is right; check that the data is whole, and that its names are in the right order")
    return Description(
        name=entry.name,
        threshold=entry.threshold,
        price=entry.price,
        columns=predictions.columns_used(confidence=reads_confidence),
        notes=(*notes, *more_notes),
    )
