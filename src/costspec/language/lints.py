"""Checks on what the rules add up to: overflow, and what is legal but surely unintended."""

from collections import Counter, defaultdict
from fractions import Fraction
from math import prod

from costspec.language.diagnostics import Note, Place
from costspec.language.draft import Draft
from costspec.language.limits import MAX_EXPONENT
from costspec.language.rows import ONE, SeverityRows
from costspec.language.spec import ByPairs, Rule, Scenario, Spec
from costspec.language.words import quote


def lint(draft: Draft, spec: Spec) -> None:
    rows = SeverityRows(spec)
    samples = rows.samples()
    live = {
        name
        for truth in samples
        for name in rows.rules_for(truth)
        if any(answers & rows.wrong_answers(truth) for _, answers in rows.matches(spec.rules[name], truth))
    }
    used = {name for uses in spec.scenarios.values() for name in uses}
    sound_rules = {name for name in spec.rules if not draft.damaged("severity", name)}
    for name in sound_rules:
        place = draft.key_place("severity", name)
        if name not in live:
            help = "widen it or remove it: a rule needs a truth and a different answer"
            draft.report.add("rule-matches-nothing", place, f"{quote(name)} matches no wrong answer", help)
        elif name not in used and not draft.damaged("scenarios"):
            help = "add it to a scenario, or remove it"
            draft.report.add("unused-rule", place, f"no scenario uses the rule {quote(name)}", help)
    sound = [
        name
        for name, uses in spec.scenarios.items()
        if not draft.damaged("scenarios", name) and uses.keys() <= sound_rules
    ]
    _check_overflow(draft, spec, rows, samples, sound)
    _check_twins(draft, spec, rows, samples, [name for name in sound if spec.scenarios[name].keys() <= live])


def _scenario_place(draft: Draft, scenario: str) -> Place:
    return draft.key_place("scenarios" if "scenarios" in draft.root else "severity", scenario)


def _largest_multiplier(rule: Rule) -> Fraction:
    if isinstance(rule, ByPairs):
        return max(rule.by_cell().values(), default=ONE)
    return rule.times


def _check_overflow(draft: Draft, spec: Spec, rows: SeverityRows, samples: list[str], sound: list[str]) -> None:
    ceiling = Fraction(10**MAX_EXPONENT) / max([*spec.r, *spec.gate.r, ONE])
    blamed: list[Scenario] = []
    for scenario in sorted(sound, key=lambda name: len(spec.scenarios[name])):
        rules = spec.scenarios[scenario]
        bound = prod(max(_largest_multiplier(rule), ONE) for rule in rules.values())
        if bound <= ceiling or any(culprits.items() <= rules.items() for culprits in blamed):
            continue
        for truth in samples:
            severity, answer = rows.worst(truth, scenario)
            if answer and severity > ceiling:
                message = (
                    f"in {quote(scenario)}, answering {quote(truth)} with {quote(answer)} "
                    f"costs more than 1e{MAX_EXPONENT}"
                )
                help = "lower the multipliers or the highest r"
                draft.report.add("overflow", _scenario_place(draft, scenario), message, help)
                blamed.append(rules)
                break


def _check_twins(draft: Draft, spec: Spec, rows: SeverityRows, samples: list[str], sound: list[str]) -> None:
    users: dict[str, list[str]] = defaultdict(list)
    for scenario in sound:
        for rule in spec.scenarios[scenario]:
            users[rule].append(scenario)
    # Scenarios start in one group and part as soon as a row tells them apart.
    group = dict.fromkeys(sound, 0)
    sizes = Counter(group.values())
    for truth in samples:
        touched = {name for rule in rows.rules_for(truth) for name in users[rule] if sizes[group[name]] > 1}
        parted: dict[object, int] = {}
        for scenario in touched:
            row = rows.row(truth, scenario)
            if row.keys() - {ONE}:
                sizes[group[scenario]] -= 1
                group[scenario] = parted.setdefault((group[scenario], frozenset(row.items())), len(sizes))
                sizes[group[scenario]] += 1
    first: dict[int, str] = {}
    for scenario in sound:
        twin = first.setdefault(group[scenario], scenario)
        # A default "all" only repeats what the rule that changes nothing has been told already.
        echo = "scenarios" not in draft.root and scenario == "all" and len(first) < len(sound) - 1
        if twin != scenario and not echo:
            message = f"the scenarios {quote(twin)} and {quote(scenario)} have the same matrix"
            note = Note("the other one", _scenario_place(draft, twin)) if "scenarios" in draft.root else None
            help = "change a multiplier, or remove one of them"
            draft.report.add("same-matrix", _scenario_place(draft, scenario), message, help, note)
