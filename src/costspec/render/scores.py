"""The pages of `score` and `compare`."""

from collections.abc import Sequence
from fractions import Fraction

from costspec.evaluation.gate import Gate
from costspec.evaluation.pair import AT_RISK, Pair
from costspec.evaluation.results import Results
from costspec.evaluation.score import Intent, Score
from costspec.evaluation.view import View
from costspec.language.words import how_many, listing
from costspec.render import figures, verdicts
from costspec.render.blocks import Block, Heading, TextTable, say

FEW = 10


def page(results: Results, *, everything: bool = False) -> list[Block]:
    view, gate, most = results.view, results.gate, None if everything else FEW
    blocks = say(verdicts.gate(gate, results.systems[0].name), strong=True) + _gate(gate) if gate else []
    blocks += say(*verdicts.leads(results), strong=True) + say(*system_notes(results))
    blocks += say(*verdicts.handing_off(results), figures.R_MEANS)
    pairs = [pair for pair in results.pairs if everything or pair.a is results.systems[0]]
    for pair in pairs:
        blocks += _sureness(view, pair, with_break_even=len(results.pairs) > 1)
    blocks += counts(results, *view.focus) + _costs(results, pairs) + _money(results) + _segments(results)
    for pair in pairs if everything or len(pairs) == 1 else ():
        blocks += by_group(pair, *view.focus, most) + moved(pair, *view.focus, most)
    for system in results.systems if everything or not results.pairs else ():
        score = system.at(*view.focus)
        blocks += confusions(score, *view.focus) + _teams(score, *view.focus, most) + intents(score, most)
    return blocks + figures.footer(view, *notes(results))


def _gate(gate: Gate) -> list[Block]:
    rows = [(t.system, t.scenario, figures.given(t.r), figures.difference(t.difference), t.verdict) for t in gate.tests]
    title = f"Extra cost per message; the {how_many(len(rows), 'test')} share one 5%"
    return [Heading(title), TextTable(("system", "scenario", "r", "difference (bounds)", "verdict"), rows, 2)]


def _sureness(view: View, pair: Pair, *, with_break_even: bool) -> list[Block]:
    lines = []
    for scenario in view.scenarios:
        found = pair.break_even(scenario) if with_break_even else None
        lead = f"{verdicts.crossing(found, pair.a.name, pair.b.name)[:-1]}; " if found else ""
        lines.append(f"{scenario}: {lead}{verdicts.sureness(view, pair, scenario)}")
    title = f"How sure, at 95%: {pair.a.name} against {pair.b.name}"
    return [Heading(title), *say(*lines)]


def counts(results: Results, scenario: str, r: Fraction) -> list[Block]:
    scores = [system.at(scenario, r) for system in results.systems]
    totals = {"messages": "messages", "right": "right", "wrong": "wrong", "handed off": "handed"}
    spec = results.view.costs.spec
    totals |= {
        f"{kind} predictions": kind for kind in ("unknown", "empty") if getattr(spec, f"{kind}_prediction") != "error"
    }
    rows = [(title, *(f"{getattr(score, key):,}" for score in scores)) for title, key in totals.items()]
    shares = {"accuracy": "accuracy", "accuracy when answering": "answered_accuracy"}
    shares |= {"out-of-scope recall": "out_of_scope_recall"} if spec.out_of_scope else {}
    rows += [(title, *(figures.proportion(s.proportions[key]) for s in scores)) for title, key in shares.items()]
    title = "Messages" if results.straight else f"Messages ({figures.place(scenario, r)})"
    return [Heading(title), TextTable(("", *(score.name for score in scores)), rows)]


def _costs(results: Results, pairs: Sequence[Pair]) -> list[Block]:
    view, names = results.view, [system.name for system in results.systems]
    rows = [
        (*label, *(figures.estimate(s.at(scenario, r).estimate(scenario, r)) for s in results.systems))
        for label, scenario, r in figures.labelled(view)
    ]
    gaps = [[figures.difference(pair.difference(*cell)) for pair in pairs] for cell in view.cells]
    titles = [f"{pair.b.name} minus {pair.a.name}" for pair in pairs]
    whole = [(*row, *gap) for row, gap in zip(rows, gaps, strict=True)]
    return [
        Heading("Cost per message, in hand-offs (95% interval)"),
        TextTable(("scenario", "r", *names, *titles), whole, 2),
    ]


def money(view: View, cost: float) -> str:
    return f"{view.money(cost):,.2f}"


def _money(results: Results) -> list[Block]:
    view = results.view
    if view.costs.spec.price is None:
        return []
    rows = [
        (*label, *(money(view, s.cost(scenario, r)) for s in results.systems))
        for label, scenario, r in figures.labelled(view)
    ]
    title = f"{view.costs.spec.currency or 'Money'} per 1,000 messages"
    return [Heading(title), TextTable(("scenario", "r", *(system.name for system in results.systems)), rows, 2)]


def _segments(results: Results) -> list[Block]:
    blocks: list[Block] = []
    focus = results.view.focus
    for score in (system.at(*focus) for system in results.systems):
        rows = [
            (
                name or "(empty)",
                f"{s.messages:,}",
                f"{s.wrong:,}",
                f"{s.handed:,}",
                figures.estimate(s.estimate(*focus)),
            )
            for name, s in score.segments.items()
        ]
        if rows:
            column = score.about.columns.get("segment", "segment")
            blocks.append(Heading(f"{score.name}: cost by {column} ({figures.place(*focus)})"))
            blocks.append(TextTable((column, "messages", "wrong", "handed off", "cost per message"), rows))
    return blocks


def _cut(title: str, table: TextTable, most: int | None) -> list[Block]:
    if not table.rows:
        return []
    hidden = len(table.rows[most:]) if most else 0
    shown = table._replace(rows=table.rows[:most])
    return [Heading(title), shown, *say(*[f"{hidden:,} more with --all."] * bool(hidden))]


def confusions(score: Score, scenario: str, r: Fraction) -> list[Block]:
    rows = [
        (c.truth, c.answer, f"{c.messages:,}", figures.given(c.severity), figures.cost(c.cost))
        for c in score.confusions(scenario, r)
    ]
    title = f"{score.name}: costliest confusions ({figures.place(scenario, r)})"
    return _cut(title, TextTable(("truth", "answer", "n", "severity", "cost"), rows, 2), None)


def _teams(score: Score, scenario: str, r: Fraction, most: int | None) -> list[Block]:
    rows = [
        (t.team, f"{t.messages:,}", f"{t.wrong:,}", f"{t.handed:,}", figures.cost(t.cost))
        for t in score.teams(scenario, r)
    ]
    title = f"{score.name}: cost by the truth's team ({figures.place(scenario, r)})"
    return _cut(title, TextTable(("team", "messages", "wrong", "handed off", "part of the cost"), rows), most)


def _marked(intent: Intent) -> str:
    return f"{intent.name} !" if intent.at_risk else intent.name


def intents(score: Score, most: int | None) -> list[Block]:
    ordered = sorted(score.intents, key=lambda intent: 2 if intent.f1 is None else intent.f1)
    rows = [
        (
            _marked(i),
            f"{i.support:,}",
            *(figures.proportion(p, places=0) for p in (i.precision, i.recall)),
            "n/a" if i.f1 is None else f"{i.f1:.3f}",
        )
        for i in ordered
    ]
    title = f"{score.name}: intents, lowest F1 first" + " (! is at risk)" * bool(score.costs.spec.at_risk)
    return _cut(title, TextTable(("intent", "n", "precision", "recall", "F1"), rows), most)


def by_group(pair: Pair, scenario: str, r: Fraction, most: int | None) -> list[Block]:
    groups = sorted(pair.by_group(scenario, r), key=lambda group: (group.group != AT_RISK, -abs(group.part)))
    rows = [(g.group, f"{g.messages:,}", figures.difference(g.difference), figures.cost(g.part, "+")) for g in groups]
    title = f"{pair.b.name} minus {pair.a.name}, by team ({figures.place(scenario, r)})"
    return _cut(title, TextTable(("team", "messages", "per message of the team", "part of the whole"), rows), most)


def moved(pair: Pair, scenario: str, r: Fraction, most: int | None) -> list[Block]:
    def change(before: float | None, after: float | None) -> str:
        return " → ".join("n/a" if share is None else f"{share:.0%}" for share in (before, after))

    rows = [
        (
            _marked(a),
            f"{a.support:,}" + " (too few)" * too_few,
            change(a.precision.value, b.precision.value),
            change(a.recall.value, b.recall.value),
        )
        for a, b, too_few in pair.moved(scenario, r)
    ]
    title = f"Intents that moved from {pair.a.name} to {pair.b.name}" + " (! is at risk)" * bool(
        pair.costs.spec.at_risk
    )
    return _cut(title, TextTable(("intent", "messages", "precision", "recall"), rows), most)


def system_notes(results: Results) -> list[str]:
    """They may change how the answer is read, so they stand right under it."""
    distinct = dict.fromkeys(note for system in results.systems for note in system.about.notes)
    return [f"{listing(s.name for s in results.systems if note in s.about.notes)}: {note}." for note in distinct]


def notes(results: Results) -> list[str]:
    view, lines = results.view, []
    unseen: dict[str, list[str]] = {}
    for system in results.systems:
        found = [u for cell in view.cells if (u := system.at(*cell).unseen(*cell))]
        if worst := max(found, key=lambda mistake: mistake.severity, default=None):
            told = f"{worst.truth} answered with {worst.answer} (severity {figures.given(worst.severity)})"
            unseen.setdefault(told, []).append(system.name)
    lines += [
        f"Upper bounds of {listing(names)} allow for a mistake that never occurred, such as {told}."
        for told, names in unseen.items()
    ]
    for why in dict.fromkeys(pair.why_unpaired for pair in results.pairs if not pair.paired):
        lines.append(f"Rows are unpaired ({why}), so differences have the wider interval.")
    if view.costs.spec.traffic:
        lines.append("Costs are weighted by traffic. Counts, accuracy, precision and recall are not.")
    used = dict.fromkeys(columns_in_words(system.about.columns) for system in results.systems if system.about.columns)
    return [*lines, *used]


def columns_in_words(columns: dict[str, str]) -> str:
    return (
        "Columns: "
        + ", ".join(role if role == name else f"{name} as the {role}" for role, name in columns.items())
        + "."
    )
