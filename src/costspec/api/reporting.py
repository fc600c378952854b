"""The HTML report."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from costspec.api.entries import Entry
from costspec.api.outputs import write
from costspec.errors import InputError
from costspec.evaluation.charts import chart_data
from costspec.evaluation.messages import Messages, resolve
from costspec.evaluation.results import Results
from costspec.render.report import MARKER, to_report
from costspec.sources.parts import Request
from costspec.sources.predictions import Predictions


def write_report(results: Results, entries: Sequence[Entry], path: str, *, force: bool = False) -> None:
    @cache
    def with_confidences(predictions: Predictions) -> Messages | None:
        # A system without usable confidences has been scored without them, and only lacks this chart.
        with suppress(InputError):
            messages = resolve(
                results.view.costs, predictions.rows(Request(True, False, ("id",))), predictions.reading.classes
            )
            return messages if (messages.confidence() != float("inf")).all() else None
        return None

    confident = {n: messages for n, entry in enumerate(entries) if (messages := with_confidences(entry.predictions))}
    write(path, to_report(results, chart_data(results, confident)).encode(), MARKER.encode(), force=force)
