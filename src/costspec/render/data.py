"""Results as JSON-ready data. The keys are a contract: add to them, and rename none."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf
from typing import Any

from costspec.costs.exact import Line, to_float
from costspec.costs.explain import Explanation
from costspec.evaluation.gate import Gate, Test
from costspec.evaluation.intervals import Estimate, Proportion
from costspec.evaluation.lines import BreakEven
from costspec.evaluation.pair import AT_RISK, Pair
from costspec.evaluation.results import Results
from costspec.evaluation.score import Intent, Score, System
from costspec.evaluation.view import View

Data = dict[str, Any]


def number(value: Fraction | None) -> float | None:
    return None if value is None else to_float(value)


def stamp(view: View) -> Data:
    return {
        "fingerprint": view.costs.fingerprint,
        "locked": view.costs.locked,
        "lock": view.lock,
        "overrides": list(view.overrides),
    }


def _estimate(key: str, found: Estimate) -> Data:
    return {key: found.value, "low": found.low, "high": found.high}


def _proportion(key: str, found: Proportion) -> Data:
    return {key: found.value, f"{key}_interval": found.interval and list(found.interval)}


def intent(found: Intent) -> Data:
    return {
        "intent": found.name,
        "at_risk": found.at_risk,
        "support": found.support,
        "answers": found.precision.total,
        **_proportion("precision", found.precision),
        **_proportion("recall", found.recall),
        "f1": found.f1,
    }


def _line(scenario: str, line: Line) -> Data:
    return {"scenario": scenario, "fixed": number(line.fixed), "slope": number(line.slope)}


def outcomes(score: Score) -> Data:
    return {"right": score.right, "wrong": score.wrong, "handed": score.handed}


def _cost(view: View, score: Score, scenario: str, r: Fraction) -> Data:
    found, unseen = score.estimate(scenario, r), score.unseen(scenario, r)
    return {
        "scenario": scenario,
        "r": number(r),
        **_estimate("cost", found),
        "money_per_1000": view.money(found.value),
        "unseen_mistake": unseen and unseen._asdict(),
    }


def _segment(view: View, name: str, score: Score) -> Data:
    return {
        "segment": name,
        "messages": score.messages,
        **outcomes(score),
        "lines": [_line(scenario, score.line(scenario)) for scenario in view.scenarios],
        "costs": [_cost(view, score, *cell) for cell in view.cells],
    }


def system(view: View, found: System) -> Data:
    score, straight = found.at(*view.focus), isinstance(found, Score)
    counts = outcomes(score)
    for key, proportion in score.proportions.items():
        counts |= _proportion(key, proportion)

    def own(cell: tuple[str, Fraction]) -> Data:
        return {} if straight else {**outcomes(found.at(*cell)), "threshold": found.at(*cell).about.threshold}

    def each_cell(rows: Any) -> list[Data]:
        return [
            {"scenario": s, "r": number(r), **row._asdict()}
            for s, r in view.cells
            for row in rows(found.at(s, r), s, r)
        ]

    return {
        "name": found.name,
        "threshold": found.about.threshold,
        "price": number(found.about.price),
        "columns": found.about.columns,
        "notes": list(found.about.notes),
        "messages": score.messages,
        **(counts if straight else dict.fromkeys(counts)),
        "unknown_predictions": score.unknown,
        "empty_predictions": score.empty,
        "lines": [_line(scenario, score.line(scenario)) for scenario in view.scenarios if straight],
        "costs": [_cost(view, found.at(*cell), *cell) | own(cell) for cell in view.cells],
        "intents": [intent(figures) for figures in score.intents] if straight else [],
        "confusions": each_cell(Score.confusions),
        "teams": each_cell(Score.teams),
        "segments": [
            _segment(view, name, part) if straight else _adaptive_segment(view, found, name)
            for name, part in score.segments.items()
        ],
    }


def _adaptive_segment(view: View, found: System, name: str) -> Data:
    parts = {cell: found.at(*cell).segments[name] for cell in view.cells}
    costs = [_cost(view, part, *cell) | outcomes(part) for cell, part in parts.items()]
    return {"segment": name, "messages": parts[view.focus].messages, "lines": [], "costs": costs}


def break_even(found: BreakEven | None) -> Data:
    exact = found.exact if found else None
    return {
        "break_even": number(exact),
        "break_even_exact": str(exact) if exact and exact.denominator.bit_length() < 4000 else None,
        "relation": found and found.relation,
        "cheaper_below": found and found.cheaper,
    }


def _range(found: tuple[float, float] | None) -> Data | None:
    return {"from_r": found[0], "to_r": None if found[1] == inf else found[1]} if found else None


def _pair(view: View, pair: Pair, scenario: str) -> Data:
    groups = [
        (
            group.group,
            {
                "r": number(r),
                "messages": group.messages,
                **_estimate("difference", group.difference),
                "part": group.part,
            },
        )
        for r in view.r
        for group in pair.by_group(scenario, r)
    ]
    surely = pair.surely_cheaper(scenario) if pair.straight else (None, None)
    return {
        "a": pair.a.name,
        "b": pair.b.name,
        "scenario": scenario,
        "paired": pair.paired,
        **break_even(pair.break_even(scenario)),
        "a_surely_cheaper": _range(surely[0]),
        "b_surely_cheaper": _range(surely[1]),
        "differences": [{"r": number(r), **_estimate("difference", pair.difference(scenario, r))} for r in view.r],
        "at_risk": [figures for name, figures in groups if name == AT_RISK],
        "teams": [{"team": name, **figures} for name, figures in groups if name != AT_RISK],
    }


def _moved(view: View, pair: Pair) -> list[Data]:
    return [
        {
            "a": pair.a.name,
            "b": pair.b.name,
            "intent": a.name,
            "at_risk": a.at_risk,
            "support": a.support,
            "too_few": too_few,
            "precision": [a.precision.value, b.precision.value],
            "recall": [a.recall.value, b.recall.value],
        }
        for a, b, too_few in (pair.moved(*view.focus) if pair.straight else ())
    ]


def _gate(gate: Gate) -> Data:
    def tests(found: Sequence[Test]) -> list[Data]:
        return [
            {
                "system": t.system,
                "scenario": t.scenario,
                "r": number(t.r),
                **_estimate("difference", t.difference),
                "verdict": t.verdict,
            }
            for t in found
        ]

    margin = number(gate.settings.margin)
    return {"verdict": gate.verdict, "margin": margin, "where": tests(gate.where), "tests": tests(gate.tests)}


def results(found: Results) -> Data:
    view, spec = found.view, found.view.costs.spec
    data = stamp(view) | {
        "weighted_by_traffic": bool(spec.traffic),
        "currency": spec.currency,
        "systems": [system(view, each) for each in found.systems],
        "cheapest": [
            {"scenario": scenario, "system": name, "from_r": number(start), "to_r": number(end)}
            for scenario in view.scenarios
            for _, name, start, end in found.cheapest(scenario)
        ],
    }
    if found.pairs:
        data["pairs"] = [_pair(view, pair, scenario) for pair in found.pairs for scenario in view.scenarios]
        data["moved"] = [row for pair in found.pairs for row in _moved(view, pair)]
        data["gate"] = found.gate and _gate(found.gate)
    return data


def explanation(view: View, found: Explanation) -> Data:
    return stamp(view) | {
        "truth": found.truth,
        "decision": found.decision,
        "outcome": found.outcome,
        "handoff_line": found.handoff_line,
        "scenarios": [
            {
                "scenario": scenario,
                "fixed": number(found.lines[scenario].fixed),
                "severity": number(found.lines[scenario].slope),
                "rules": [
                    {"rule": rule, "times": number(times), "line": line}
                    for rule, times, line in found.factors[scenario]
                ],
                "costs": [{"r": number(r), "cost": number(found.lines[scenario].at(r))} for r in view.r],
            }
            for scenario in view.scenarios
        ],
    }
