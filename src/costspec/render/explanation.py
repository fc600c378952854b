"""The page and the data of `explain`."""

from collections.abc import Mapping

from costspec.costs.exact import Point
from costspec.costs.explain import ExplainedCell
from costspec.evaluation.selection import Selection
from costspec.language.words import listing
from costspec.render import figures
from costspec.render.blocks import Block, Heading, TextTable, say
from costspec.render.figures import number
from costspec.render.footer import Data, footer, stamp


def page(selection: Selection, cell: ExplainedCell, costs: Mapping[Point, float]) -> list[Block]:
    """What the cell costs, and which lines of the spec say so."""
    file = selection.costs.spec.file
    if cell.outcome == "right":
        return say(f"Answering {cell.truth} with itself is right, and costs 0.", strong=True) + footer(selection)
    if cell.outcome == "handoff":
        cost = figures.written(costs[selection.focus])
        why = f"set at {file}:{cell.handoff_line}" if cell.handoff_line else "the default"
        sentence = f"Handing {cell.truth} off costs {cost} ({why}), whatever the scenario and r."
        return say(sentence, strong=True) + footer(selection)
    lines = []
    rows = []
    for scenario in selection.scenarios:
        factors = [f"{rule} ×{figures.written(times)} ({file}:{line})" for rule, times, line in cell.factors[scenario]]
        why = f"from {listing(factors, 50)}" if factors else "as no rule matches"
        lines.append(f"{scenario}: r × {figures.written(cell.lines[scenario].slope)}, {why}")
        rows.append((scenario, *(figures.written(costs[point]) for point in selection.points_in(scenario))))
    return [
        *say(f"Answering {cell.truth} with {cell.decision} is wrong.", strong=True),
        *say(*lines),
        Heading("Cost, in hand-offs"),
        TextTable(("scenario", *(f"r = {figures.written(r)}" for r in selection.r)), rows),
        *footer(selection),
    ]


def to_data(selection: Selection, cell: ExplainedCell, costs: Mapping[Point, float]) -> Data:
    """The same as data."""
    scenarios = [
        {
            "scenario": scenario,
            "fixed": number(cell.lines[scenario].fixed),
            "severity": number(cell.lines[scenario].slope),
            "rules": [factor._asdict() | {"times": number(factor.times)} for factor in cell.factors[scenario]],
            "costs": [{"r": number(point.r), "cost": costs[point]} for point in selection.points_in(scenario)],
        }
        for scenario in selection.scenarios
    ]
    return stamp(selection) | {
        "truth": cell.truth,
        "decision": cell.decision,
        "outcome": cell.outcome,
        "handoff_line": cell.handoff_line,
        "scenarios": scenarios,
    }
