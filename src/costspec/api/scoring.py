"""`score`, `score_table`, `compare` and `break_even`."""

import os
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any, Literal, overload

from costspec.api.display import Shown
from costspec.api.entries import Entry, default_names, entry_of, in_handoffs
from costspec.api.evaluating import adaptive, compared, counted
from costspec.api.policies import load_policy
from costspec.costs.compiled import Costs
from costspec.costs.exact import Line, Real, exact
from costspec.errors import InputError
from costspec.evaluation import score as scoring
from costspec.evaluation.gate import gate_settings, overrides
from costspec.evaluation.intervals import Estimate
from costspec.evaluation.lines import BreakEven, crossing
from costspec.evaluation.policy import Policy
from costspec.evaluation.results import Results
from costspec.evaluation.view import View
from costspec.render import data, scores
from costspec.render.blocks import Block
from costspec.sources.labels.formats import read_classes
from costspec.sources.parts import Reading
from costspec.sources.predictions import Predictions
from costspec.sources.tables.base import Hints, known_table

Classes = Iterable[object] | str | os.PathLike[str] | None


class _Scored(Shown):
    entry: Entry
    costs: Costs

    def _results(self) -> Results:
        assert isinstance(self, scoring.System)
        return Results(View.of(self.costs, also=["--price"] * bool(self.about.price)), [self])

    def __getstate__(self) -> dict[str, Any]:
        """The counts cross to another process; the rows stay behind."""
        return {key: value for key, value in vars(self).items() if key != "entry"}

    def blocks(self) -> list[Block]:
        return scores.page(self._results())

    def to_dict(self) -> dict[str, Any]:
        return data.results(self._results())


class Score(_Scored, scoring.Score):
    """One system's counts, costs and intervals."""


class AdaptiveScore(_Scored, scoring.Adaptive):
    """A system under a policy or at its best threshold. `at(scenario, r)` gives its counts there."""


@dataclass(frozen=True, repr=False)
class Comparison(Shown, Results):
    everything: bool = False

    def difference(self, scenario: str | None = None, r: Real = 1) -> Estimate:
        """The second system's cost minus the first's, with its 95% interval."""
        return self.pairs[0].difference(self.view.costs.scenario(scenario), exact(r))

    def blocks(self) -> list[Block]:
        return scores.page(self, everything=self.everything)

    def to_dict(self) -> dict[str, Any]:
        return data.results(self)


def class_names(costs: Costs, classes: Classes) -> tuple[str, ...] | None:
    if not isinstance(costs, Costs):
        raise InputError("the first argument is the table that costspec.load returns")
    if classes is None:
        return None
    return costs.naming.classes(read_classes(os.fspath(classes)) if isinstance(classes, str | os.PathLike) else classes)


def _scored(costs: Costs, entry: Entry) -> Any:
    found: Score | AdaptiveScore
    if entry.adapts:
        plain = adaptive(costs, entry)
        found = AdaptiveScore(plain.source, plain.decide, plain.about)
    else:
        found = Score(*counted(costs, entry))
    found.entry = entry
    return found


@overload
def score(
    costs: Costs, truth: Any, prediction: Any, *, confidence: Any = ..., threshold: float | None = ...,
    classes: Classes = ..., count: Any = ..., id: Any = ..., by: Any = ..., price: Real = ..., name: str = ...,
) -> Score: ...  # fmt: skip
@overload
def score(
    costs: Costs, truth: Any, prediction: Any, *, confidence: Any, threshold: Literal["best"],
    classes: Classes = ..., count: Any = ..., id: Any = ..., by: Any = ..., price: Real = ..., name: str = ...,
) -> AdaptiveScore: ...  # fmt: skip
def score(
    costs: Costs,
    truth: Any,
    prediction: Any,
    *,
    confidence: Any = None,
    threshold: float | str | None = None,
    classes: Classes = None,
    count: Any = None,
    id: Any = None,
    by: Any = None,
    price: Real = 0,
    name: str = "system",
) -> Any:
    """Score lists, arrays or series. Integers are class numbers only where `classes` gives their order."""
    given = {
        "truth": truth,
        "prediction": prediction,
        "confidence": confidence,
        "count": count,
        "id": id,
        "segment": by,
    }
    columns = {role: values for role, values in given.items() if values is not None or role in ("truth", "prediction")}
    table = known_table("the data", {role: list(v) if isinstance(v, Iterator) else v for role, v in columns.items()})
    table.lacks = {"confidence": "a threshold needs confidences; pass confidence="}
    reading = Reading(classes=class_names(costs, classes))
    predictions = Predictions(table, costs.naming, reading)
    return _scored(costs, replace(entry_of(name, predictions, threshold), price=in_handoffs(costs, price)))


def score_table(
    costs: Costs,
    table: Any,
    *,
    threshold: float | str | None = None,
    policy: Policy | str | os.PathLike[str] | None = None,
    truth: str | None = None,
    prediction: str | None = None,
    confidence: str | None = None,
    id: str | None = None,
    count: str | None = None,
    by: str | None = None,
    truths: Any = None,
    classes: Classes = None,
    scores: str = "probabilities",
    rows: str | None = None,
    sheet: str | None = None,
    price: Real = 0,
    name: str | None = None,
) -> Any:
    """Score a file, a list of files, or a pandas, Polars, Arrow, DuckDB or Spark frame.

    Returns a `Score`; with `policy` or `threshold="best"`, an `AdaptiveScore`.
    """
    policy = load_policy(policy) if isinstance(policy, str | os.PathLike) else policy
    if policy and threshold is not None:
        raise InputError("give a policy or a threshold, not both")
    named = {
        "truth": truth,
        "prediction": prediction,
        "confidence": confidence,
        "id": id,
        "count": count,
        "segment": by,
    }
    hints = Hints(columns={role: column for role, column in named.items() if column}, sheet=sheet, matrix_rows=rows)
    reading = Reading(
        hints=hints, classes=class_names(costs, classes), scores=policy.scores if policy else scores, truths=truths
    )
    if name is None and isinstance(table, str | os.PathLike):
        name = default_names([os.fspath(table)])[os.fspath(table)] + ("" if threshold is None else f"@{threshold}")
    entry = entry_of(name or "system", Predictions(table, costs.naming, reading), threshold)
    return _scored(costs, replace(entry, policy=policy, price=in_handoffs(costs, price)))


def _same_table(*systems: Score | AdaptiveScore) -> Costs:
    if not all(isinstance(system, _Scored) for system in systems):
        raise InputError("expected what costspec.score or costspec.score_table returns")
    costs = systems[0].costs
    if any(
        s.costs is not costs and (s.costs.fingerprint, s.costs.truths) != (costs.fingerprint, costs.truths)
        for s in systems
    ):
        raise InputError("these systems were scored with different cost tables; score them with one")
    return costs


def compare(
    *systems: Score | AdaptiveScore,
    scenarios: str | Iterable[str] = (),
    r: Real | Iterable[Real] = (),
    unpaired: bool = False,
    gate: bool = False,
    margin: Real | None = None,
) -> Comparison:
    """Pairs the systems' rows by id, or by order. With `gate`, holds each later system to the first."""
    if len(systems) < 2:
        raise InputError("compare needs two or more systems")
    costs, named = _same_table(*systems), list(systems)
    if not all(hasattr(system, "entry") for system in systems):
        raise InputError("a score that was pickled has no rows to pair; compare where it was made, or use break_even")
    if len({system.name for system in systems}) < len(systems):
        named = [_renamed(s, ascii_uppercase[n] if n < 26 else str(n + 1)) for n, s in enumerate(systems)]
    settings = gate_settings(costs, scenarios, r, margin) if gate else None
    also = [*overrides(costs, settings), *["--price"] * any(system.about.price for system in systems)]
    found = compared(
        View.of(costs, scenarios, r, also), [s.entry for s in named], named, unpaired=unpaired, gate=settings
    )
    return Comparison(found.view, found.systems, found.pairs, found.gate)


def _renamed(system: Score | AdaptiveScore, name: str) -> Score | AdaptiveScore:
    about = replace(system.about, name=name)
    renamed = AdaptiveScore(system.source, system.decide, about) if isinstance(system, AdaptiveScore) else copy(system)
    renamed.name, renamed.about, renamed.entry = name, about, system.entry
    return renamed


def line_of_counts(counts: Any, messages: int = 1) -> Line:
    try:
        wrong, handed = counts
    except (TypeError, ValueError):
        raise InputError("give two scores, or (wrong, handed) twice") from None
    return Line(exact(handed, "a count") / messages, exact(wrong, "a count") / messages)


def break_even(a: Score | tuple[Real, Real], b: Score | tuple[Real, Real], scenario: str | None = None) -> BreakEven:
    """Where two scores cost the same; or two systems' (wrong, handed) counts on the same messages."""
    if isinstance(a, Score) and isinstance(b, Score):
        _same_table(a, b)
        return crossing(a.line(scenario), b.line(scenario))
    if isinstance(a, AdaptiveScore) or isinstance(b, AdaptiveScore):
        raise InputError("a system that adapts to r is no single line, so it has no break-even; use compare")
    return crossing(line_of_counts(a), line_of_counts(b))
