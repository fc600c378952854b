"""The cost table itself, in words: one cell, or the whole."""

from collections.abc import Iterable

from costspec.costs.explain import Explanation
from costspec.evaluation.view import View
from costspec.language.spec import ByPairs, Rule, Spec, WithinTeam
from costspec.language.words import listing
from costspec.render import figures
from costspec.render.blocks import Block, Heading, TextTable, say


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
        TextTable(("scenario", *(f"r = {figures.given(r)}" for r in view.r)), rows),
        *figures.footer(view),
    ]


def _names(names: Iterable[str]) -> str:
    return listing(sorted(names), 20, "or")


def _when(rule: Rule) -> str:
    if isinstance(rule, WithinTeam):
        return "the answer stays within the right team"
    if isinstance(rule, ByPairs):
        cells = rule.by_cell().items()
        return listing((f"{truth} gets {answer} (×{figures.given(by)})" for (truth, answer), by in cells), 20, "or")
    sides = []
    if rule.truths:
        sides.append(f"the message is {_names(rule.truths)}")
    if rule.answers:
        sides.append(f"the answer is {_names(rule.answers)}")
    return ", and ".join(sides) or "always"


def _effect(name: str, rule: Rule) -> str:
    if isinstance(rule, ByPairs):
        return f"under the rule {name} counts as set pair by pair"
    times = figures.given(rule.times)
    if isinstance(rule, WithinTeam):
        return f"within the right team counts ×{times}"
    if name == "at_risk":
        return f"on an at-risk message counts ×{times}"
    return f"under the rule {name} counts ×{times}"


def scenario_in_words(spec: Spec, scenario: str) -> str:
    """What a scenario's rules do to a wrong answer."""
    effects = [_effect(name, rule) for name, rule in spec.scenarios[scenario].items()]
    if not effects:
        return "Every wrong answer counts the same."
    return f"A wrong answer {'; one '.join(effects)}."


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
        TextTable(("scenario", "meaning"), [(s, scenario_in_words(spec, s)) for s in view.scenarios], 2),
    ]
    if spec.rules:
        blocks.append(
            TextTable(("rule", "applies when"), [(name, _when(rule)) for name, rule in spec.rules.items()], 2)
        )
    return blocks
