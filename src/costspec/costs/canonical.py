"""A spec's content in one canonical form. Locks and policies store it, and the fingerprint hashes it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from costspec.language.spec import GateSettings, Rule, Spec
from costspec.language.words import decimal

Content = dict[str, Any]


def _written(number: Fraction | None) -> str | None:
    return None if number is None else decimal(number)


def _all_written(numbers: Mapping[str, Fraction | None]) -> dict[str, str | None]:
    return {name: _written(number) for name, number in numbers.items()}


def _sorted(names: Iterable[str] | None) -> list[str] | None:
    return None if names is None else sorted(names)


def content_of(spec: Spec) -> Content:
    return {
        "intents": sorted(spec.intents),
        "out_of_scope": sorted(spec.out_of_scope),
        "teams": {team: sorted(members) for team, members in spec.teams.items()},
        "at_risk": sorted(spec.at_risk),
        "handoff_names": sorted(spec.handoff_names),
        "handoff_costs": _all_written(spec.handoff_costs),
        "price": _written(spec.price),
        "currency": spec.currency,
        "unknown_prediction": spec.unknown_prediction,
        "empty_prediction": spec.empty_prediction,
        "rules": {
            name: {
                "times": _written(rule.times),
                "truths": _sorted(rule.truths),
                "answers": _sorted(rule.answers),
                "same_team": rule.same_team,
                "pairs": {truth: _all_written(answers) for truth, answers in rule.pairs.items()},
            }
            for name, rule in spec.rules.items()
        },
        "scenarios": {name: _all_written(uses) for name, uses in spec.scenarios.items()},
        "r": [decimal(r) for r in spec.r],
        "traffic": _all_written(spec.traffic),
        "gate": {
            "scenarios": sorted(spec.gate.scenarios),
            "r": [decimal(r) for r in spec.gate.r],
            "margin": decimal(spec.gate.margin),
        },
        "checks": dict(spec.checks),
    }


def fingerprint_of(content: Content) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return "v1:" + hashlib.sha256(text.encode()).hexdigest()


def spec_of(content: Content) -> Spec:
    """The spec again, with its names in sorted order."""

    def number(text: str | None) -> Fraction | None:
        return None if text is None else Fraction(text)

    def numbers(texts: Mapping[str, str]) -> dict[str, Fraction]:
        return {name: Fraction(text) for name, text in texts.items()}

    def side(names: list[str] | None) -> frozenset[str] | None:
        return None if names is None else frozenset(names)

    gate = content["gate"]
    return Spec(
        intents=tuple(content["intents"]),
        out_of_scope=tuple(content["out_of_scope"]),
        teams={team: tuple(members) for team, members in content["teams"].items()},
        at_risk=tuple(content["at_risk"]),
        handoff_names=tuple(content["handoff_names"]),
        handoff_costs=numbers(content["handoff_costs"]),
        price=number(content["price"]),
        currency=content["currency"],
        unknown_prediction=content["unknown_prediction"],
        empty_prediction=content["empty_prediction"],
        rules={
            name: Rule(
                times=number(rule["times"]),
                truths=side(rule["truths"]),
                answers=side(rule["answers"]),
                same_team=rule["same_team"],
                pairs={truth: numbers(answers) for truth, answers in rule["pairs"].items()},
            )
            for name, rule in content["rules"].items()
        },
        scenarios={
            name: {rule: number(times) for rule, times in uses.items()} for name, uses in content["scenarios"].items()
        },
        r=tuple(map(Fraction, content["r"])),
        traffic=numbers(content["traffic"]),
        gate=GateSettings(
            scenarios=tuple(gate["scenarios"]), r=tuple(map(Fraction, gate["r"])), margin=Fraction(gate["margin"])
        ),
        checks=content["checks"],
    )
