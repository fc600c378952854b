"""`audit` and `mistakes`."""

from collections.abc import Mapping
from typing import Any

from costspec.api.display import Page
from costspec.api.entries import Entry
from costspec.api.evaluating import about
from costspec.api.scoring import Classes, Score, class_names
from costspec.costs.compiled import Costs
from costspec.costs.exact import Real
from costspec.data.pairing import align
from costspec.errors import InputError
from costspec.evaluation.audit import Audit, Split
from costspec.evaluation.messages import resolve
from costspec.evaluation.mistakes import Mistakes
from costspec.evaluation.view import View
from costspec.render import audit as audit_page
from costspec.render import mistakes as mistakes_page
from costspec.sources.parts import Reading, Request, read_messages
from costspec.sources.tables.base import Hints


def splits_of(costs: Costs, tables: Mapping[str, Any], reading: Reading) -> dict[str, Split]:
    given = {name: table for name, table in tables.items() if table is not None}
    if not given:
        raise InputError("give at least one of --train, --validation and --test")
    return {
        name: Split(costs, read_messages(table, reading, ["truth"], ["text", "count"]), reading.classes)
        for name, table in given.items()
    }


def audit(
    costs: Costs,
    *,
    train: Any = None,
    validation: Any = None,
    test: Any = None,
    top: int = 10,
    features: str = "both",
    truth: str | None = None,
    text: str | None = None,
    classes: Classes = None,
) -> Page:
    """Each split is a file, a data frame or a dict of columns."""
    hints = Hints(columns={role: name for role, name in (("truth", truth), ("text", text)) if name})
    tables = {"train": train, "validation": validation, "test": test}
    found = Audit(
        View.of(costs),
        splits_of(costs, tables, Reading(hints=hints, classes=class_names(costs, classes))),
        top,
        features,
    )
    return Page(lambda: audit_page.page(found), lambda: audit_page.to_data(found))


def mistakes_of(
    view: View,
    entry: Entry,
    *,
    texts: Any,
    train: Any,
    intent: str | None,
    top: int,
    examples: int = 2,
    pairs: int | None = None,
) -> Page:
    if entry.adapts:
        raise InputError("mistakes needs one threshold; find it with tune, then give it as FILE@THRESHOLD")
    costs, reading = view.costs, entry.predictions.reading
    # These files may name their columns otherwise, so a name given for the predictions is only a hint.
    hints = Hints(columns=reading.hints.columns, sheet=reading.hints.sheet, lenient=True)
    want = ["id", *["text"] * (texts is None)]
    try:
        rows = entry.predictions.rows(Request(entry.needs, False, (*want, "confidence")))
    except InputError:  # without a threshold, confidences are only shown, so unusable ones are left out
        rows = entry.predictions.rows(Request(entry.needs, False, tuple(want)))
    if texts is not None:
        written = read_messages(texts, Reading(hints=hints), ["text"], ["id"])
        rows = rows.with_names(text=written.names["text"].take(align(rows, written, b_may_have_more=True).b_rows))
    messages = resolve(costs, rows, reading.classes)
    found = Mistakes(view, messages, about(entry, messages), intent=intent, top=top)
    if train is not None:
        split = Split(costs, read_messages(train, Reading(hints=hints), ["truth", "text"]), reading.classes)
        found.learn_from(split.texts or [], split.truth, examples=examples, pairs=pairs)
    return Page(lambda: mistakes_page.page(found), lambda: mistakes_page.to_data(found))


def mistakes(
    system: Score,
    scenario: str | None = None,
    r: Real | None = None,
    *,
    intent: str | None = None,
    texts: Any = None,
    train: Any = None,
    top: int = 20,
) -> Page:
    """A scored system's wrong answers, costliest first. `texts` and `train` are files, frames or dicts.

    With `top=0`, every one is listed.
    """
    view = View.of(system.costs, scenario or (), () if r is None else r)
    return mistakes_of(view, system.entry, texts=texts, train=train, intent=intent, top=top)
