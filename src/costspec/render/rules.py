"""The cost table itself, in words."""

from collections.abc import Iterable

from costspec.evaluation.selection import Selection
from costspec.language.spec import ByPairs, Rule, Spec, WithinTeam
from costspec.language.words import listing
from costspec.render import figures
from costspec.render.blocks import Block, TextTable, say


def _names(names: Iterable[str]) -> str:
    return listing(sorted(names), 20, "or")


def _when(rule: Rule) -> str:
    if isinstance(rule, WithinTeam):
        return "the answer stays within the right team"
    if isinstance(rule, ByPairs):
        cells = rule.by_cell().items()
        return listing((f"{truth} gets {answer} (×{figures.written(by)})" for (truth, answer), by in cells), 20, "or")
    sides = []
    if rule.truths:
        sides.append(f"the message is {_names(rule.truths)}")
    if rule.answers:
        sides.append(f"the answer is {_names(rule.answers)}")
    return ", and ".join(sides) or "always"


def _effect(name: str, rule: Rule) -> str:
    if isinstance(rule, ByPairs):
        return f"under the rule {name} counts as set pair by pair"
    times = figures.written(rule.times)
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


def whole_table(selection: Selection) -> list[Block]:
    """How costs are counted, what each scenario means, and when each rule applies."""
    spec = selection.costs.spec
    lines = [
        "A right answer costs 0, a hand-off to a person 1, and a wrong answer r times every multiplier that applies."
    ]
    if spec.price is not None:
        lines.append(f"One hand-off is worth {figures.written(spec.price)} {spec.currency or 'in money'}.")
    for title, numbers in (("Hand-offs that cost otherwise", spec.handoff_costs), ("Shares of traffic", spec.traffic)):
        if numbers:
            by_truth = (f"{name} {figures.written(value)}" for name, value in numbers.items())
            lines.append(f"{title}: {listing(by_truth, 20)}.")
    if spec.out_of_scope:
        lines.append(f"Any answer to {_names(spec.out_of_scope)} is wrong: such messages are out of scope.")
    meanings = [(scenario, scenario_in_words(spec, scenario)) for scenario in selection.scenarios]
    blocks = [*say(*lines), TextTable(("scenario", "meaning"), meanings, 2)]
    if spec.rules:
        conditions = [(name, _when(rule)) for name, rule in spec.rules.items()]
        blocks.append(TextTable(("rule", "applies when"), conditions, 2))
    return blocks
