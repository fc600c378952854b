"""The cost table and a scoring query, in SQL that DuckDB and Spark both run.

The rules become expressions, so the script grows with the labels and not with their square.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from costspec.costs.compiled import Costs
from costspec.errors import InputError
from costspec.language.spec import ByPairs, Rule, WithinTeam
from costspec.language.words import quote

FORMAT_VERSION = 1

# The dialects escape quotes and backslashes differently, Spark expands ${...}, and clients split at ";".
_SPECIAL = re.compile(r"""(['"\\$;{}\x00-\x1f\x7f])""")


@dataclass(frozen=True, kw_only=True)
class Query:
    """Where the scoring query finds its rows."""

    table: str = "predictions"
    truth: str = "truth"
    prediction: str = "prediction"
    confidence: str = "confidence"
    count: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        for name in (self.table, self.truth, self.prediction, self.confidence, self.count or "none"):
            if not re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", name, re.ASCII):
                raise InputError(f"{quote(name)} needs quoting, which differs by dialect; alias it in a view")


def _text(value: str) -> str:
    pieces = enumerate(_SPECIAL.split(value))
    parts = [f"chr({ord(piece)})" if position % 2 else f"'{piece}'" for position, piece in pieces if piece]
    return parts[0] if len(parts) == 1 else f"concat({', '.join(parts)})"


def _double(number: Fraction | float) -> str:
    written = repr(float(number))
    return written if "e" in written else f"{written}e0"


def _values(alias: str, rows: Iterable[Sequence[object]]) -> str:
    body = ",\n".join(f"  ({', '.join(map(str, row))})" for row in rows)
    return f"(VALUES\n{body}\n) AS {alias}"


def _view(name: str, select: str) -> str:
    return f"CREATE OR REPLACE TEMPORARY VIEW {name} AS\n{select};\n"


def _names(costs: Costs, classes: Sequence[str] | None) -> str:
    """Every name with its row and column; -1 where it has none."""
    naming, spec = costs.naming, costs.spec
    meanings = {name: name for name in naming.decisions}
    meanings |= {str(number): name for number, name in enumerate(naming.classes(classes or ()))}
    spellings = Counter(name.strip().lower() for name in meanings)
    rows = []
    for name, meaning in meanings.items():
        row = naming.truths.get(meaning, -1)
        rows.append((
            _text(name),
            spellings[name.strip().lower()] == 1,
            row,
            naming.decisions[meaning],
            costs.teams[row],
            _double(spec.handoff_costs.get(meaning, 1)),
            _double(spec.traffic.get(meaning, 0)),
        ))  # fmt: skip
    return "SELECT * FROM " + _values("n(name, loose, t, d, team, handoff_cost, share)", rows)


def _among(column: str, costs: Costs, names: frozenset[str]) -> str:
    return f"{column} IN ({', '.join(map(str, sorted(costs.naming.truths[name] for name in names)))})"


def _priced(costs: Costs, cells: str) -> str:
    """Adds scenario, fixed and severity to rows that have t, d, the two teams and handoff_cost."""
    spec, index = costs.spec, costs.naming.truths
    paired = {name: rule.pairs for name, rule in spec.rules.items() if isinstance(rule, ByPairs)}
    joins = ""
    for number, pairs in enumerate(paired.values()):
        rows = ((index[t], index[a], _double(times)) for t in pairs for a, times in pairs[t].items())
        joins += f"\nLEFT JOIN {_values(f'p{number}(t, d, times)', rows)} ON p{number}.t = c.t AND p{number}.d = c.d"

    def factor(name: str, rule: Rule) -> str:
        if isinstance(rule, ByPairs):
            return f"coalesce(p{list(paired).index(name)}.times, 1e0)"
        if isinstance(rule, WithinTeam):
            tests = [f"c.d < {costs.handoff} AND c.truth_team = c.answer_team"]
        else:
            tests = [_among("c.t", costs, rule.truths)] if rule.truths else []
            tests += [_among("c.d", costs, rule.answers)] if rule.answers else []
        return f"CASE WHEN {' AND '.join(tests) or 'TRUE'} THEN {_double(rule.times)} ELSE 1e0 END"

    products = "".join(
        f"\n    WHEN s.position = {position} THEN "
        + ("\n      * ".join(factor(name, times) for name, times in uses.items()) or "1e0")
        for position, uses in enumerate(spec.scenarios.values())
    )
    scenarios = _values("s(position, scenario)", enumerate(map(_text, costs.scenarios)))
    return f"""SELECT c.*, s.position, s.scenario,
  CASE WHEN c.d = {costs.handoff} THEN c.handoff_cost ELSE 0e0 END AS fixed,
  CASE WHEN c.d = {costs.handoff} OR (c.d = c.t AND c.d < {costs.handoff}) THEN 0e0{products}
  END AS severity
FROM {cells} c
CROSS JOIN {scenarios}{joins}"""


def _cost_table(costs: Costs) -> str:
    cells = """(
  SELECT a.name AS truth, b.name AS decision, a.t, b.d, a.team AS truth_team, b.team AS answer_team,
    a.handoff_cost
  FROM costspec_names a CROSS JOIN costspec_names b WHERE a.t >= 0
)"""
    return f"SELECT scenario, truth, decision, fixed, severity FROM (\n{_priced(costs, cells)}\n) priced"


def _look_up(alias: str, column: str) -> str:
    return f"""LEFT JOIN costspec_names {alias}1 ON {alias}1.name = k.{column}
  LEFT JOIN costspec_names {alias}2 ON {alias}2.loose AND lower(trim({alias}2.name)) = lower(trim(k.{column}))"""


def _scoring(costs: Costs, query: Query) -> str:
    spec, handoff = costs.spec, costs.handoff
    treated = {"error": "NULL", "wrong": costs.invented, "handoff": handoff}
    below = "FALSE"
    if query.threshold is not None:
        confidence = f"CAST(CAST({query.confidence} AS STRING) AS DOUBLE)"  # so that a FLOAT 0.7 is 0.7
        below = f"CASE WHEN NOT isnan({confidence}) THEN {confidence} < {_double(query.threshold)} END"
    rest = 1 - sum(spec.traffic.values())
    return f"""WITH counted AS (
  SELECT CAST({query.truth} AS STRING) AS truth, CAST({query.prediction} AS STRING) AS prediction,
    {below} AS below, {f"sum({query.count})" if query.count else "count(*)"} AS n
  FROM {query.table} GROUP BY 1, 2, 3
), named AS (
  SELECT k.n, k.below, nullif(coalesce(a1.t, a2.t), -1) AS t,
    coalesce(b1.d, b2.d, CASE WHEN coalesce(trim(k.prediction), '') = ''
      THEN {treated[spec.empty_prediction]} ELSE {treated[spec.unknown_prediction]} END) AS predicted,
    coalesce(a1.team, a2.team) AS truth_team, coalesce(b1.team, b2.team) AS answer_team,
    coalesce(a1.handoff_cost, a2.handoff_cost) AS handoff_cost, coalesce(a1.share, a2.share) AS share
  FROM counted k
  {_look_up("a", "truth")}
  {_look_up("b", "prediction")}
  WHERE k.n <> 0
), decided AS (
  SELECT *, CASE WHEN share > 0 THEN t ELSE -1 END AS stratum,
    CASE WHEN t IS NULL OR predicted IS NULL THEN NULL
      WHEN predicted = {handoff} OR below THEN {handoff} WHEN NOT below THEN predicted END AS d
  FROM named
), weighted AS (
  SELECT *, CASE WHEN share > 0 THEN share ELSE {_double(rest)} END
    * n / sum(n) OVER (PARTITION BY stratum) AS weight
  FROM decided
), priced AS (
{_priced(costs, "weighted")}
), totals AS (
  SELECT position, scenario, sum(n) AS messages,
    sum(CASE WHEN d = t AND d < {handoff} THEN n ELSE 0 END) AS right_answers,
    sum(CASE WHEN d > {handoff} OR (d <> t AND d < {handoff}) THEN n ELSE 0 END) AS wrong_answers,
    sum(CASE WHEN d = {handoff} THEN n ELSE 0 END) AS handed,
    sum(CASE WHEN d IS NULL THEN n ELSE 0 END) AS unknown_rows,
    count(DISTINCT stratum) AS strata, sum(weight * fixed) AS fixed, sum(weight * severity) AS slope
  FROM priced GROUP BY position, scenario
)
SELECT scenario, r, messages, right_answers, wrong_answers, handed, unknown_rows,
  CASE WHEN unknown_rows = 0 AND strata = {len(spec.traffic) + bool(rest)} THEN fixed + r * slope END AS cost
FROM totals CROSS JOIN {_values("ratios(r)", ([_double(r)] for r in spec.r))}
ORDER BY position, r"""


def to_sql(costs: Costs, classes: Sequence[str] | None = None, query: Query | None = None) -> bytes:
    parts = [
        f"-- costspec-sql, format_version {FORMAT_VERSION}, {'locked' if costs.locked else 'not locked'}\n"
        f"-- fingerprint {costs.fingerprint}\n",
        _view("costspec_names", _names(costs, classes)),
        "-- The cost of a cell is fixed + r * severity.\n" + _view("costspec_costs", _cost_table(costs)),
        "-- The cost is null if a row is unknown, or a truth named in traffic has no rows.\n"
        + _scoring(costs, query or Query())
        + ";\n",
    ]
    return "\n".join(parts).encode()
