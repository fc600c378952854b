"""What differs between two specs, in the terms in which they were written."""

import json
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TypeVar

from costspec.costs.canonical import ADDED, content_of
from costspec.language.rows import SeverityRows, named_truths
from costspec.language.spec import ByPairs, BySides, Rule, Scenario, Spec
from costspec.language.words import decimal, how_many, listing

Key = TypeVar("Key")
Value = TypeVar("Value")


def differences(old: Spec, new: Spec) -> list[str]:
    """One sentence per change; none exactly when the fingerprints agree."""
    changes = [
        *_membership(old.intents, new.intents, "an intent"),
        *_membership(old.out_of_scope, new.out_of_scope, "out of scope"),
        *_membership(old.handoff_names, new.handoff_names, "a hand-off name"),
        *_teams(old, new),
        *_at_risk_only_in(new, old, change="now", sign="×"),
        *_at_risk_only_in(old, new, change="no longer", sign="÷"),
        *_rules(old, new),
        *_scenarios(old, new),
    ]
    for name, before, after in _changed(_settings(old), _settings(new)):
        changes.append(f"{name}: {before or 'not set'} is now {after or 'not set'}")
    return changes


def _changed(old: Mapping[Key, Value], new: Mapping[Key, Value]) -> Iterator[tuple[Key, Value | None, Value | None]]:
    for key in sorted({*old, *new}, key=str):
        if old.get(key) != new.get(key):
            yield key, old.get(key), new.get(key)


def _membership(old: Iterable[str], new: Iterable[str], what: str) -> Iterator[str]:
    before = set(old)
    after = set(new)
    yield from (f"{name} is now {what}" for name in sorted(after - before))
    yield from (f"{name} is no longer {what}" for name in sorted(before - after))


def _scenario_list(names: Iterable[str]) -> str:
    return listing(names) or "no scenario"


def _used_in(spec: Spec, rule: str) -> str:
    return _scenario_list(name for name, rules in spec.scenarios.items() if rule in rules)


def _times(times: Fraction | None) -> str:
    return "not set" if times is None else f"×{decimal(times)}"


def _teams(old: Spec, new: Spec) -> Iterator[str]:
    if new.teams and not old.teams:
        yield f"the intents are now in {how_many(len(new.teams), 'team')}"
        return
    if old.teams and not new.teams:
        yield "the teams are gone"
        return
    effect = ""
    if "same_team" in new.rules:
        effect = f": same_team changes in {_used_in(new, 'same_team')}"
    for intent, before, after in _changed(old.team_of, new.team_of):
        if before and after:
            yield f"{intent} moved from the team {before} to {after}{effect}"
        elif after:
            yield f"{intent} joins the team {after}"


def _at_risk_only_in(spec: Spec, other: Spec, *, change: str, sign: str) -> Iterator[str]:
    scenarios_by_times: dict[Fraction, list[str]] = {}
    for scenario, rules in spec.scenarios.items():
        if isinstance(rule := rules.get("at_risk"), BySides):
            scenarios_by_times.setdefault(rule.times, []).append(scenario)
    effect = ", ".join(f"{sign}{decimal(times)} in {listing(names)}" for times, names in scenarios_by_times.items())
    for name in sorted({*spec.at_risk} - {*other.at_risk}):
        sentence = f"{name} is {change} at risk"
        if effect:
            wrong_answers = len(spec.intents)
            if name not in spec.out_of_scope:
                wrong_answers -= 1
            sentence += f": {how_many(wrong_answers, 'cell')} {effect}"
        yield sentence


def _cells(spec: Spec, rule: Rule) -> str:
    """How many wrong answers the rule matches."""
    rows = SeverityRows(spec)
    total = 0
    for truth in named_truths(rule) or spec.truths:
        wrong = rows.wrong_answers(truth)
        total += sum((answers & wrong).bit_count() for _, answers in rows.matches(rule, truth))
    return how_many(total, "cell")


def _rules(old: Spec, new: Spec) -> Iterator[str]:
    for name, before, after in _changed(old.rules, new.rules):
        if after is None:
            yield f"the rule {name} is gone"
        elif isinstance(before, ByPairs) and isinstance(after, ByPairs):
            for (truth, answer), was, now in _changed(before.by_cell(), after.by_cell()):
                yield f"{truth} answered with {answer}: {_times(was)} is now {_times(now)} in the rule {name}"
        elif isinstance(after, ByPairs):
            yield f"the rule {name} is new: {_cells(new, after)} in {_used_in(new, name)}"
        elif before is None or isinstance(before, ByPairs):
            yield f"the rule {name} is new: {_cells(new, after)} {_times(after.times)} in {_used_in(new, name)}"
        else:
            if before.times != after.times:
                users = _scenario_list(user for user, rules in new.scenarios.items() if rules.get(name) == after)
                change = f"is now {_times(after.times)}, was {_times(before.times)}"
                yield f"the rule {name} {change}: {_cells(new, after)} in {users}"
            if isinstance(before, BySides) and isinstance(after, BySides) and name != "at_risk":
                yield from _side(name, "truth", before.truths, after.truths)
                yield from _side(name, "answer", before.answers, after.answers)


def _side(rule: str, side: str, before: frozenset[str] | None, after: frozenset[str] | None) -> Iterator[str]:
    if before == after:
        return
    if after is None:
        yield f"the rule {rule} now matches every {side}"
    elif before is None:
        yield f"the rule {rule} now matches only the {side}s {listing(sorted(after))}"
    else:
        yield from _membership(before, after, f"among the {side}s of the rule {rule}")


def _multipliers(rules: Scenario) -> dict[str, Fraction]:
    return {name: rule.times for name, rule in rules.items() if not isinstance(rule, ByPairs)}


def _scenarios(old: Spec, new: Spec) -> Iterator[str]:
    old_own = _multipliers(old.rules)
    new_own = _multipliers(new.rules)
    for name, before, after in _changed(old.scenarios, new.scenarios):
        if after is None:
            yield f"the scenario {name} is gone"
        elif before is None:
            yield f"the scenario {name} is new, with {listing(after) or 'no rules'}"
        else:
            yield from _membership(before, after, f"a rule of the scenario {name}")
            for rule, was, now in _changed(_multipliers(before), _multipliers(after)):
                follows_the_rule = was == old_own.get(rule) and now == new_own.get(rule)
                if rule in before and rule in after and not follows_the_rule:
                    yield f"in the scenario {name}, {rule} is now {_times(now)}, was {_times(was)}"


def _settings(spec: Spec) -> dict[str, str]:
    settings = {
        **{f"the hand-off cost of {name}": decimal(cost) for name, cost in spec.handoff_costs.items()},
        **{f"the traffic share of {name}": decimal(share) for name, share in spec.traffic.items()},
        **{f"checks.{name}": str(fewest) for name, fewest in spec.checks.items()},
        "handoff.currency": spec.currency or "",
        "unknown_prediction": spec.unknown_prediction,
        "empty_prediction": spec.empty_prediction,
        "r": ", ".join(map(decimal, spec.r)),
        "gate.r": ", ".join(map(decimal, spec.gate.r)),
        "gate.margin": decimal(spec.gate.margin),
    }
    if spec.price:
        settings["handoff.price"] = decimal(spec.price)
    if set(spec.gate.scenarios) != set(spec.scenarios):
        settings["gate.scenarios"] = ", ".join(sorted(spec.gate.scenarios))
    # A lock holds only as long as nothing differs here, so no added key may go unmentioned.
    for name, stored in content_of(spec).items():
        if name in ADDED:
            settings[name] = json.dumps(stored, sort_keys=True, ensure_ascii=False)
    return settings
