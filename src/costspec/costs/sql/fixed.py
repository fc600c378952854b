"""The fixed costs of wrong answers, in SQL.

A matrix has a cost for each cell, and engines are slow to read so many rows of VALUES. So a truth's cells are one
text, such as ' 4:2.5e0 7:1e1' for the decisions 4 and 7. A broader rule is a test of its sides, and a side that
several rules share is written once.
"""

from collections import defaultdict

from costspec.costs.axes import Axes
from costspec.costs.fixed_cells import is_small
from costspec.costs.sql.syntax import among, double, text, values

_IN_ROW = "TRY_CAST(split_part(split_part(f.costs, concat(' ', CAST(c.d AS STRING), ':'), 2), ' ', 1) AS DOUBLE)"


def with_fixed_costs(axes: Axes, cells: str) -> str:
    """Adds `fixed_cost` to rows that have t and d. It holds for a wrong answer, and is null where rules apply."""
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    flags: dict[tuple[str, frozenset[str]], str] = {}
    cases = []
    for block in axes.spec.fixed or ():
        cost = double(block.cost)
        if is_small(block) and block.truths is not None and len(block.truths) == 1:
            (truth,) = block.truths
            rows[axes.truth_codes[truth]] |= {axes.decision_codes[answer]: cost for answer in block.answers or ()}
            continue
        sides = [(column, names) for column, names in (("c.t", block.truths), ("c.d", block.answers)) if names]
        tests = [flags.setdefault(side, f"side_{len(flags)}") for side in sides]
        cases.append(f"\n    WHEN {' AND '.join(tests) or 'TRUE'} THEN {cost}")
    columns = ["c.*", *(f"{among(column, axes.codes_of(names))} AS {flag}" for (column, names), flag in flags.items())]
    sources = []
    if cases:
        sources.append(f"CASE{''.join(cases)} END")
    join = ""
    if rows:
        sources.append(_IN_ROW)
        table = values("f(t, costs)", ((truth, _as_text(row)) for truth, row in sorted(rows.items())))
        join = f"\n  LEFT JOIN {table} ON f.t = c.t"
    flagged = ",\n    ".join(columns)
    return f"""(
  SELECT c.*, coalesce({", ".join(sources)}) AS fixed_cost
  FROM (SELECT {flagged}
  FROM {cells} c) c{join}
)"""


def _as_text(costs_by_decision: dict[int, str]) -> str:
    return text("".join(f" {decision}:{cost}" for decision, cost in sorted(costs_by_decision.items())))
