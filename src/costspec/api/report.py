"""The HTML report."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from costspec.api.entries import Entry
from costspec.api.evaluate import evaluate
from costspec.api.outputs import write
from costspec.api.pairs import Scored, every_pair
from costspec.api.scored import with_prices
from costspec.data.messages import Messages
from costspec.data.resolving import resolve
from costspec.errors import InputError
from costspec.evaluation.charts import chart_data
from costspec.evaluation.findings import Extent, finish
from costspec.evaluation.selection import Selection
from costspec.render.report import MARKER, to_report
from costspec.sources.predictions import Predictions
from costspec.sources.reading import Request


def write_report(selection: Selection, entries: Sequence[Entry], path: str, *, unpaired: bool, force: bool) -> None:
    """Scores and compares the entries, and writes one file."""

    @cache
    def with_confidences(predictions: Predictions) -> Messages | None:
        try:
            messages = resolve(selection.costs, predictions.rows(Request(confidence=True, optional=("id",))))
            confidence = messages.predicted.confidence
        except InputError:  # it has been scored without them, and lacks only this chart
            return None
        return None if np.isposinf(confidence).any() else messages

    systems = evaluate(selection.costs, entries, paired=not unpaired)
    pairs = every_pair(list(map(Scored, systems, entries)), unpaired=unpaired)
    findings = finish(with_prices(selection, systems), systems, pairs, None, Extent(breakdowns=selection.points))
    confident = {}
    for position, entry in enumerate(entries):
        if messages := with_confidences(entry.predictions):
            confident[position] = messages
    write(path, to_report(findings, chart_data(findings, systems, confident)).encode(), MARKER.encode(), force=force)
