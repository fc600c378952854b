"""Why one cell costs what it does."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from costspec.costs.arrays import ExactArray
from costspec.costs.compiled import Costs
from costspec.costs.exact import Line
from costspec.errors import InputError
from costspec.language.words import quote


class Factor(NamedTuple):
    rule: str
    times: Fraction
    line: int | None


@dataclass(frozen=True)
class Explanation:
    truth: str
    decision: str
    outcome: Literal["right", "wrong", "handoff"]
    handoff_line: int | None
    lines: dict[str, Line]
    factors: dict[str, list[Factor]]


def _only(levels: ExactArray) -> Fraction:
    return levels.values[int(levels.codes.flat[0])]


def explain(costs: Costs, truth: str, decision: str) -> Explanation:
    """The rules that make one cell in each scenario, each with the line that sets its multiplier."""
    naming, spec = costs.naming, costs.spec
    truth, decision = naming.require(truth, "the truth"), naming.require(decision, "the decision")
    if truth not in naming.truths:
        raise InputError(f"{quote(truth)} means a hand-off, so it is no truth; give the truth first")
    cell = np.array([naming.truths[truth]]), np.array([naming.decisions[decision]])
    wrong, handed = bool(costs.is_wrong(*cell)[0]), naming.decisions[decision] == costs.handoff
    factors: dict[str, list[Factor]] = {scenario: [] for scenario in spec.scenarios}
    for scenario, uses in spec.scenarios.items():
        for rule, times in uses.items():
            multiplier = costs.multiplier(rule, times, *cell)
            if wrong and multiplier.codes.any():
                places = (("scenarios", scenario, rule), ("severity", rule), ("severity", rule, truth, decision))
                line = next((spec.lines[place] for place in places if place in spec.lines), None)
                factors[scenario].append(Factor(rule, _only(multiplier), line))
    return Explanation(
        truth=truth,
        decision=decision,
        outcome="handoff" if handed else "wrong" if wrong else "right",
        handoff_line=spec.lines.get(("handoff", truth)) if handed else None,
        lines={name: Line(_only(costs.fixed(*cell)), _only(costs.severity(name, *cell))) for name in factors},
        factors=factors,
    )
