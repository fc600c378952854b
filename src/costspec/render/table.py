"""The cost table itself, in words: one cell, or the whole."""

from collections.abc import Iterable

from costspec.costs.explain import Explanation
from costspec.evaluation.view import View
from costspec.language.spec import Rule, Spec
from costspec.language.words import listing
from costspec.render import figures
from costspec.render.blocks import Block, Heading, Table, say


def explanation(view: View, found: Explanation, file: str) -> list[Block]:
    first = found.lines[view.scenarios[0]]
    if found.outcome == "right":
        return say(f"Answering {found.truth} with itself is right, and costs 0.", strong=True) + figures.footer(view)
    if found.outcome == "handoff":
        why = f"set at {file}:{found.handoff_line}" if found.handoff_line else "the default"
        told = f"Handing {found.truth} off costs {figures.given(first.fixed)} ({why}), whatever the scenario and r."
        return say(told, strong=True) + figures.footer(view)
    lines = []
    for scenario in view.scenarios:
        factors = [f"{rule} ×{figures.given(times)} ({file}:{line})" for rule, times, line in found.factors[scenario]]
        severity = figures.given(found.lines[scenario].slope)
        lines.append(
            f"{scenario}: r × {severity}, " + (f"from {listing(factors, 50)}" if factors else "as no rule matches")
        )
    rows = [(name, *(figures.given(found.lines[name].at(r)) for r in view.r)) for name in view.scenarios]
    return [
        *say(f"Answering {found.truth} with {found.decision} is wrong.", strong=True),
        *say(*lines),
        Heading("Cost, in hand-offs"),
        Table(("scenario", *(f"r = {figures.given(r)}" for r in view.r)), rows),
        *figures.footer(view),
    ]


def _names(names: Iterable[str]) -> str:
    return listing(sorted(names), 20, "or")


def _when(rule: Rule) -> str:
    if rule.same_team:
        return "the answer stays within the right team"
    if rule.pairs:
        cells = (f"{t} gets {a} (×{figures.given(by)})" for t, row in rule.pairs.items() for a, by in row.items())
        return listing(cells, 20, "or")
    sides = [
        f"the {side} is {_names(names)}"
        for side, names in (("message", rule.truths), ("answer", rule.answers))
        if names
    ]
    return ", and ".join(sides) or "always"


def scenario_in_words(spec: Spec, scenario: str) -> str:
    def use(name: str) -> str:
        times, rule = spec.scenarios[scenario][name], spec.rules[name]
        what = (
            "on an at-risk message"
            if name == "at_risk"
            else "within the right team"
            if rule.same_team
            else f"under the rule {name}"
        )
        return f"{what} counts " + ("as set pair by pair" if times is None else f"×{figures.given(times)}")

    uses = [use(name) for name in spec.scenarios[scenario]]
    return f"A wrong answer {'; one '.join(uses)}." if uses else "Every wrong answer counts the same."


def whole(view: View) -> list[Block]:
    spec = view.costs.spec
    lines = [
        "A right answer costs 0, a hand-off to a person 1, and a wrong answer r times every multiplier that applies."
    ]
    if spec.price is not None:
        lines.append(f"One hand-off is worth {figures.given(spec.price)} {spec.currency or 'in money'}.")
    for words, numbers in (("Hand-offs that cost otherwise", spec.handoff_costs), ("Shares of traffic", spec.traffic)):
        if numbers:
            lines.append(f"{words}: {listing((f'{name} {figures.given(n)}' for name, n in numbers.items()), 20)}.")
    if spec.out_of_scope:
        lines.append(f"Any answer to {_names(spec.out_of_scope)} is wrong: such messages are out of scope.")
    blocks = [
        *say(*lines),
        Table(("scenario", "meaning"), [(s, scenario_in_words(spec, s)) for s in view.scenarios], 2),
    ]
    if spec.rules:
        blocks.append(Table(("rule", "applies when"), [(name, _when(rule)) for name, rule in spec.rules.items()], 2))
    return blocks
