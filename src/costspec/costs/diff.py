"""What differs between two specs, in the terms in which they were written."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TypeVar

import numpy as np

from costspec.costs.table import Costs
from costspec.language.spec import Rule, Spec
from costspec.language.words import counted, decimal, listing

Key = TypeVar("Key")
Value = TypeVar("Value")


def differences(old: Spec, new: Spec) -> list[str]:
    """One sentence per change; none exactly when the fingerprints agree."""
    return [
        *_membership(old.intents, new.intents, "an intent"),
        *_membership(old.out_of_scope, new.out_of_scope, "out of scope"),
        *_membership(old.handoff_names, new.handoff_names, "a hand-off name"),
        *_teams(old, new),
        *_at_risk(old, new),
        *_rules(old, new),
        *_scenarios(old, new),
        *(
            f"{name}: {before or 'not set'} is now {after or 'not set'}"
            for name, before, after in _changed(_settings(old), _settings(new))
        ),
    ]


def _changed(old: Mapping[Key, Value], new: Mapping[Key, Value]) -> Iterator[tuple[Key, Value | None, Value | None]]:
    for key in sorted({*old, *new}, key=str):
        if key not in old or key not in new or old[key] != new[key]:
            yield key, old.get(key), new.get(key)


def _membership(old: Iterable[str], new: Iterable[str], what: str) -> Iterator[str]:
    before, after = set(old), set(new)
    yield from (f"{name} is now {what}" for name in sorted(after - before))
    yield from (f"{name} is no longer {what}" for name in sorted(before - after))


def _used_in(spec: Spec, rule: str, test: Callable[[str], bool] = lambda _: True) -> str:
    return listing(name for name, uses in spec.scenarios.items() if rule in uses and test(name)) or "no scenario"


def _teams(old: Spec, new: Spec) -> Iterator[str]:
    if bool(old.teams) != bool(new.teams):
        yield (f"the intents are now in {counted(len(new.teams), 'team')}" if new.teams else "the teams are gone")
        return
    for intent, before, after in _changed(old.team_of, new.team_of):
        if before and after:
            effect = f": same_team changes in {_used_in(new, 'same_team')}" if "same_team" in new.rules else ""
            yield f"{intent} moved from the team {before} to {after}{effect}"
        elif after:
            yield f"{intent} joins the team {after}"


def _at_risk(old: Spec, new: Spec) -> Iterator[str]:
    for spec, other, change, sign in ((new, old, "now", "×"), (old, new, "no longer", "÷")):
        users: dict[Fraction, list[str]] = {}
        for scenario, uses in spec.scenarios.items():
            if (times := uses.get("at_risk")) is not None:
                users.setdefault(times, []).append(scenario)
        effect = ", ".join(f"{sign}{decimal(times)} in {listing(names)}" for times, names in users.items())
        for name in sorted({*spec.at_risk} - {*other.at_risk}):
            cells = counted(len(spec.intents) - (name not in spec.out_of_scope), "cell")
            yield f"{name} is {change} at risk" + (f": {cells} {effect}" if effect else "")


def _cells(spec: Spec, rule: str) -> str:
    costs, total = Costs(spec), 0
    answers = np.arange(costs.handoff)
    named = spec.rules[rule].pairs or spec.rules[rule].truths or spec.truths
    rows = np.array([costs.naming.truths[name] for name in named])
    for truths in np.array_split(rows[:, None], 1 + len(rows) * len(answers) // 2**20):
        matched = costs.multiplier(rule, spec.rules[rule].times, truths, answers).codes > 0
        total += int((matched & costs.is_wrong(truths, answers)).sum())
    return counted(total, "cell")


def _rules(old: Spec, new: Spec) -> Iterator[str]:
    for name, before, after in _changed(old.rules, new.rules):
        if after is None:
            yield f"the rule {name} is gone"
        elif before is None or bool(before.pairs) != bool(after.pairs):
            times = "" if after.times is None else f" ×{decimal(after.times)}"
            yield f"the rule {name} is new: {_cells(new, name)}{times} in {_used_in(new, name)}"
        elif before.times is not None and after.times is not None:
            if before.times != after.times:
                yield _new_multiplier(new, name, before.times, after.times)
            if name != "at_risk":
                yield from _sides(name, before, after)
        else:
            for (truth, answer), was, now in _changed(_flat(before), _flat(after)):
                yield f"{truth} answered with {answer}: {_times(was)} is now {_times(now)} in the rule {name}"


def _new_multiplier(spec: Spec, rule: str, was: Fraction, now: Fraction) -> str:
    users = _used_in(spec, rule, lambda scenario: spec.scenarios[scenario][rule] == now)
    return f"the rule {rule} is now {_times(now)}, was {_times(was)}: {_cells(spec, rule)} in {users}"


def _flat(rule: Rule) -> dict[tuple[str, str], Fraction]:
    return {(truth, answer): times for truth, row in rule.pairs.items() for answer, times in row.items()}


def _times(times: Fraction | None) -> str:
    return "not set" if times is None else f"×{decimal(times)}"


def _sides(name: str, old: Rule, new: Rule) -> Iterator[str]:
    for side, before, after in (("truth", old.truths, new.truths), ("answer", old.answers, new.answers)):
        if before is not None and after is not None:
            yield from _membership(before, after, f"among the {side}s of the rule {name}")
        elif before != after:
            matched = f"every {side}" if after is None else f"only the {side}s {listing(sorted(after))}"
            yield f"the rule {name} now matches {matched}"


def _scenarios(old: Spec, new: Spec) -> Iterator[str]:
    for name, before, after in _changed(old.scenarios, new.scenarios):
        if after is None:
            yield f"the scenario {name} is gone"
        elif before is None:
            yield f"the scenario {name} is new, with {listing(after) or 'no rules'}"
        else:
            yield from _membership(before, after, f"a rule of the scenario {name}")
            for rule, was, now in _changed(before, after):
                if rule in before and rule in after and (was, now) != (old.rules[rule].times, new.rules[rule].times):
                    yield f"in the scenario {name}, {rule} is now {_times(now)}, was {_times(was)}"


def _settings(spec: Spec) -> dict[str, str]:
    gated = sorted(spec.gate.scenarios)
    return {
        **{f"the hand-off cost of {name}": decimal(cost) for name, cost in spec.handoff_costs.items()},
        **{f"the traffic share of {name}": decimal(share) for name, share in spec.traffic.items()},
        **{f"checks.{name}": str(fewest) for name, fewest in spec.checks.items()},
        "handoff.price": decimal(spec.price) if spec.price else "",
        "handoff.currency": spec.currency or "",
        "unknown_prediction": spec.unknown_prediction,
        "empty_prediction": spec.empty_prediction,
        "r": ", ".join(map(decimal, spec.r)),
        "gate.scenarios": "" if gated == sorted(spec.scenarios) else ", ".join(gated),
        "gate.r": ", ".join(map(decimal, spec.gate.r)),
        "gate.margin": decimal(spec.gate.margin),
    }
