"""`explain`."""

from collections.abc import Mapping, Sequence
from typing import Any

from costspec.api.arguments import require_costs
from costspec.api.result import Result
from costspec.costs.compiled import Costs
from costspec.costs.exact import Line, to_float
from costspec.costs.explain import ExplainedCell, Factor, Outcome, explain_cell
from costspec.evaluation.selection import Ratios, Scenarios, Selection
from costspec.render import explanation as render
from costspec.render.blocks import Block


class Explanation(Result):
    """Why one decision for one truth costs what it does."""

    def __init__(self, selection: Selection, cell: ExplainedCell) -> None:
        self._selection = selection
        self._cell = cell
        self._costs = {point: to_float(cell.lines[point.scenario].at(point.r)) for point in selection.points}

    @property
    def truth(self) -> str:
        """As the spec spells it."""
        return self._cell.truth

    @property
    def decision(self) -> str:
        """As the spec spells it."""
        return self._cell.decision

    @property
    def outcome(self) -> Outcome:
        """`right`, `wrong` or `handoff`."""
        return self._cell.outcome

    @property
    def lines(self) -> Mapping[str, Line]:
        """By scenario, the cost at every r."""
        return self._cell.lines

    @property
    def factors(self) -> Mapping[str, Sequence[Factor]]:
        """By scenario, the rules that match."""
        return self._cell.factors

    def _page(self, *, everything: bool) -> list[Block]:
        return render.page(self._selection, self._cell, self._costs)

    def to_dict(self) -> dict[str, Any]:
        """The rules and the costs in each scenario."""
        return render.to_data(self._selection, self._cell, self._costs)


def explain(
    costs: Costs, truth: object, decision: object, *, scenarios: Scenarios = None, r: Ratios = None
) -> Explanation:
    """What it costs to meet a truth with a decision, which is an intent or a hand-off name, and which rules say so."""
    require_costs(costs)
    return Explanation(Selection.of(costs, scenarios, r), explain_cell(costs, truth, decision))
