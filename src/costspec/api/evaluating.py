"""Entries to results: counts each system, and pairs their rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np

from costspec.api.entries import Entry
from costspec.costs.arrays import Ints
from costspec.costs.compiled import Costs
from costspec.data.pairing import PairingError, align
from costspec.data.rows import Rows
from costspec.errors import InputError
from costspec.evaluation.counts import Counts
from costspec.evaluation.folds import Folds
from costspec.evaluation.gate import run_gate
from costspec.evaluation.messages import Messages, RowError, resolve
from costspec.evaluation.pair import Joint, Pair, require_same_truths
from costspec.evaluation.policy import EXPECTED_COST, THRESHOLD
from costspec.evaluation.results import Results
from costspec.evaluation.score import About, Adaptive, Score, System, without_threshold
from costspec.evaluation.view import View
from costspec.language.spec import GateSettings
from costspec.sources.parts import Request

# Up to this many messages, a fault is worth a second read to find its row.
_LOCATABLE = 2_000_000


def about(entry: Entry, messages: Messages) -> About:
    predictions, notes = entry.predictions, entry.predictions.notes
    if entry.threshold is None and not entry.adapts and predictions.unthresholded_note:
        notes.append(predictions.unthresholded_note)
    if entry.threshold is not None:
        left, before = (
            int((decision != messages.costs.handoff).sum())
            for decision in (messages.at(entry.threshold), messages.decision)
        )
        if before and left in (0, before) and entry.threshold:
            notes.append(f"the threshold hands off {'nothing' if left else 'everything'}; check the confidences' scale")
    right = (messages.truth == messages.decision)[messages.decision < messages.costs.handoff]
    if len(right) and not right.any():
        notes.append("no prediction is right; check that the data is whole, and that its names are in the right order")
    if entry.best:
        notes.append("each message is decided by the threshold that is cheapest on the other folds")
    columns = predictions.columns_used(confidence=entry.needs)
    return About(
        name=entry.name, threshold=entry.threshold, price=entry.price, columns=dict(columns), notes=tuple(notes)
    )


def _resolved(costs: Costs, entry: Entry, rows: Rows) -> Messages:
    return resolve(costs, rows, entry.predictions.reading.classes)


def counted(costs: Costs, entry: Entry) -> tuple[Messages, Ints, About]:
    """The makings of a `Score`."""

    def decided(rows: Rows) -> tuple[Messages, Ints]:
        messages = _resolved(costs, entry, rows)
        return messages, messages.at(entry.threshold)

    summary = entry.predictions.summary(entry.thresholds)
    try:
        messages, decision = decided(summary)
    except RowError as error:
        if summary.count is not None and summary.count.sum() <= _LOCATABLE:
            with suppress(InputError):
                try:
                    decided(entry.predictions.rows(Request(entry.needs)))
                except RowError as located:
                    error.args = located.args
        raise
    return messages, decision, about(entry, messages)


def _every_row(entry: Entry) -> Rows:
    scores = entry.policy is not None and entry.policy.calibration is not None and entry.predictions.has_probabilities
    return entry.predictions.rows(Request(entry.needs, scores, ("id",)))


def adaptive(costs: Costs, entry: Entry) -> Adaptive:
    policy = entry.policy
    if policy and policy.fingerprint != costs.fingerprint:
        from costspec.costs.diff import differences

        changes = "; ".join(differences(policy.costs.spec, costs.spec)[:3])
        raise InputError(f"the policy was made for another fingerprint ({changes}); tune again with this spec")
    messages = _resolved(costs, entry, _every_row(entry))
    described = about(entry, messages)
    if policy is None:
        folds = Folds(messages)
        return without_threshold(folds.messages, folds.best_threshold(costs.scenarios), described)
    method = THRESHOLD if messages.rows.probabilities is None else policy.method
    note = f"decided by the policy's {method} method"
    if method != policy.method:
        note += f", since {EXPECTED_COST} needs a probability for every class"
    return Adaptive(messages, policy.decider(messages, method), replace(described, notes=(*described.notes, note)))


def evaluate(costs: Costs, entries: Sequence[Entry]) -> list[System]:
    for entry in entries:  # one pass over a file serves all of its thresholds
        if entry.thresholds:
            entry.predictions.summary([t for e in entries if e.predictions is entry.predictions for t in e.thresholds])
    return [adaptive(costs, entry) if entry.adapts else Score(*counted(costs, entry)) for entry in entries]


def _joint(costs: Costs, first: tuple[Entry, System], second: tuple[Entry, System]) -> Joint:
    (a, a_system), (b, b_system) = first, second
    if a.adapts or b.adapts:
        rows = [_every_row(a), _every_row(b)]
        b_rows = slice(None) if a.predictions is b.predictions else align(*rows).b_rows
    else:
        *rows, b_rows = a.predictions.paired_groups(a.thresholds, b.predictions, b.thresholds)
    mine, theirs = _resolved(costs, a, rows[0]), _resolved(costs, b, rows[1])
    require_same_truths(mine, theirs, b_rows)

    def decider(entry: Entry, system: System, messages: Messages) -> Callable[[str, Fraction], Ints]:
        if isinstance(system, Adaptive):
            return lambda scenario, r: system.decide(scenario, r)[0]
        return lambda scenario, r: messages.at(entry.threshold)

    deciders = decider(a, a_system, mine), decider(b, b_system, theirs)

    def joint(scenario: str, r: Fraction) -> Counts:
        return Counts.of(costs, mine.truth, [deciders[0](scenario, r), deciders[1](scenario, r)[b_rows]], mine.count)

    if a.adapts or b.adapts:
        return cache(joint)
    counts = joint(costs.scenarios[0], Fraction(1))
    for side, system in enumerate((a_system, b_system)):
        own = Counts.of(costs, counts.truth, [counts.decisions[side]], counts.number)
        if not np.array_equal(own.table, system.at(costs.scenarios[0], Fraction(1)).counts.table):
            raise InputError(f"the data of {system.name} changed after it was scored; score it again")
    return lambda scenario, r: counts


def pair(costs: Costs, first: tuple[Entry, System], second: tuple[Entry, System], *, unpaired: bool) -> Pair:
    (a, a_system), (b, b_system) = first, second
    same_rows = a.predictions is b.predictions and not (a.adapts or b.adapts)
    if unpaired:
        return Pair(a_system, b_system, None, "as asked")
    if not same_rows and (a.predictions.has("count") or b.predictions.has("count")):
        return Pair(a_system, b_system, None, "the data holds counts, not single messages")
    try:
        return Pair(a_system, b_system, _joint(costs, first, second))
    except PairingError as error:
        raise PairingError(f"{error}, or compare with --unpaired") from None


def compared(
    view: View,
    entries: Sequence[Entry],
    systems: Sequence[System],
    *,
    unpaired: bool = False,
    gate: GateSettings | None = None,
) -> Results:
    pairs = [pair(view.costs, *two, unpaired=unpaired) for two in combinations(zip(entries, systems, strict=True), 2)]
    return Results(view, systems, pairs, run_gate(pairs[: len(systems) - 1], gate) if gate else None)
