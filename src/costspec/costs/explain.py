"""Why one cell costs what it does."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from costspec.costs.axes import Cells
from costspec.costs.compiled import Costs
from costspec.costs.exact import Line
from costspec.errors import InputError
from costspec.language.words import quote

Outcome = Literal["right", "wrong", "handoff"]


class Factor(NamedTuple):
    """A rule that matches a cell, its multiplier there, and the line of the spec that sets it."""

    rule: str
    times: Fraction
    line: int | None


@dataclass(frozen=True, kw_only=True)
class ExplainedCell:
    """One cell's cost and its factors, by scenario."""

    truth: str
    decision: str
    outcome: Outcome
    # The line of the spec that sets this hand-off's cost, if one does.
    handoff_line: int | None
    lines: dict[str, Line]
    factors: dict[str, list[Factor]]


def explain_cell(costs: Costs, truth: object, decision: object) -> ExplainedCell:
    """The rules that make one cell in each scenario."""
    truth = costs.naming.require(truth, "the truth")
    decision = costs.naming.require(decision, "the decision")
    if truth not in costs.truths:
        raise InputError(f"{quote(truth)} means a hand-off, so it is no truth; give the truth first")
    cell = Cells(costs.axes.truths([truth]), costs.axes.decisions([decision]))
    outcome: Outcome = "right"
    handoff_line = None
    factors: dict[str, list[Factor]] = {scenario: [] for scenario in costs.scenarios}
    if cell.decisions.handed.item():
        outcome = "handoff"
        handoff_line = costs.spec.lines.get(("handoff", truth))
    elif cell.wrong.item():
        outcome = "wrong"
        factors = {scenario: _factors(costs, scenario, cell) for scenario in costs.scenarios}
    fixed = costs.fixed(cell).item()
    return ExplainedCell(
        truth=truth,
        decision=decision,
        outcome=outcome,
        handoff_line=handoff_line,
        lines={scenario: Line(fixed, costs.severities.of(scenario, cell).item()) for scenario in costs.scenarios},
        factors=factors,
    )


def _factors(costs: Costs, scenario: str, cell: Cells) -> list[Factor]:
    factors = []
    for rule in costs.spec.scenarios[scenario]:
        multiplier = costs.severities.multiplier(scenario, rule, cell)
        if not multiplier.codes.any():
            continue
        pair = ("severity", rule, cell.truths.name(0), cell.decisions.name(0))
        places = (("scenarios", scenario, rule), ("severity", rule), pair)
        line = next((costs.spec.lines[place] for place in places if place in costs.spec.lines), None)
        factors.append(Factor(rule, multiplier.item(), line))
    return factors
