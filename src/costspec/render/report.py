"""One HTML file that works offline, for a reader who has never heard of r.

Every scenario and r is written out here. The page's script only shows the chosen one and draws the charts.
"""

import json
from collections.abc import Callable, Iterable
from fractions import Fraction
from importlib.resources import files
from string import Template
from typing import Any

from costspec.evaluation.results import HAND_OFF_EVERYTHING, Results
from costspec.language.words import how_many, listing
from costspec.render import figures, rules, scores, verdicts
from costspec.render.blocks import Block, TextTable, say
from costspec.render.markup import escape, to_html

MARKER = '<meta name="generator" content="costspec-report">'


_TRAFFIC = "Costs are weighted to match real traffic, so some messages count for more than others."


def _verdict(results: Results, scenario: str, r: Fraction) -> list[Block]:
    winner, premise = (
        results.cheapest_at(scenario, r),
        f"If a wrong answer is as bad as {figures.given(r)} hand-off{'s' * (r != 1)}",
    )
    if winner == HAND_OFF_EVERYTHING:
        return say(f"{premise}, it is cheapest to hand every message to a person.", strong=True)
    if not results.pairs:
        cost = results.systems[0].cost(scenario, r)
        return say(f"{premise}, {winner} costs as much as handing off {cost:.1%} of all messages.", strong=True)
    close = []
    for pair in results.pairs:
        _, low, high = pair.difference(scenario, r)
        if winner in (pair.a.name, pair.b.name) and low <= 0 <= high:
            close.append(pair.b.name if winner == pair.a.name else pair.a.name)
    sure = (
        f"But this data cannot tell it apart from {listing(close)}."
        if close
        else "The gap is larger than chance explains."
    )
    return say(f"{premise}, {winner} is the cheapest.", strong=True) + say(sure)


def _summary(results: Results, scenario: str, r: Fraction) -> list[Block]:
    view, priced = results.view, results.view.costs.spec.price is not None
    rows = []
    for score in (system.at(scenario, r) for system in results.systems):
        found = score.estimate(scenario, r)
        money = [scores.money(view, found.value)] if priced else []
        rows.append(
            (
                score.name,
                figures.estimate(found),
                *money,
                f"{score.right:,}",
                f"{score.wrong:,}",
                f"{score.handed:,}",
                figures.percent(score.accuracy),
            )
        )
    currency = [f"{view.costs.spec.currency or 'money'} per 1,000"] * priced
    return [
        TextTable(
            ("system", "cost per message (95% interval)", *currency, "right", "wrong", "handed off", "accuracy"), rows
        )
    ]


def _flips(results: Results, scenario: str, r: Fraction) -> list[Block]:
    lines = [f"The {verdicts.cheapest(results, scenario)}"]
    for pair in results.pairs[: len(results.systems) - 1]:
        sureness = verdicts.sureness(results.view, pair, scenario)
        lines.append(f"Allowing for chance, {pair.a.name} against {pair.b.name}: {sureness}")
    return [block for line in lines for block in say(line.replace("r = ", "r\xa0=\xa0"))]


def _options(values: Iterable[str], selected: int) -> str:
    return "".join(
        f'<option value="{n}"{" selected" * (n == selected)}>{escape(value)}</option>' for n, value in enumerate(values)
    )


def to_report(results: Results, charts: dict[str, Any]) -> str:
    from plotly.offline import get_plotlyjs

    view, spec, focus = results.view, results.view.costs.spec, results.view.focus
    assets = files("costspec.render")

    def each_cell(blocks: Callable[[str, Fraction], list[Block]]) -> str:
        return "\n".join(
            f'<div data-cell="{s} {n}"{" hidden" * ((scenario, r) != focus)}>{to_html(blocks(scenario, r))}</div>'
            for s, scenario in enumerate(view.scenarios)
            for n, r in enumerate(view.r)
        )

    def each_system(html: Callable[[int], str]) -> str:
        return "\n".join(
            f'<div data-system="{n}"{" hidden" * (n > 0)}>{html(n)}</div>' for n in range(len(results.systems))
        )

    def confusions(position: int) -> str:
        system = results.systems[position]
        return each_cell(
            lambda s, r: scores.confusions(system.at(s, r), s, r)[1:] or say("There were no wrong answers.")
        )

    def intents(position: int) -> str:
        note = [] if results.straight else say(f"As decided at {figures.place(*focus)}.")
        return to_html(note + scores.intents(results.systems[position].at(*focus), None)[1:])

    messages = results.systems[0].at(*focus).messages
    sizes = f"{how_many(len(results.systems), 'system')} on {how_many(messages, 'message')}."
    thresholded = any(system.about.threshold is not None for system in results.systems)
    return Template(assets.joinpath("report.html").read_text("utf-8")).substitute(
        marker=MARKER,
        caveats=to_html(say(*scores.system_notes(results), *[_TRAFFIC] * bool(spec.traffic))),
        at_sign=" The number after @ is a confidence threshold: below it, the system hands off." * thresholded,
        title=escape(spec.name or "Cost report"),
        subtitle=escape(f"{spec.description or ''} {sizes}".strip()),
        scenario_options=_options(view.scenarios, view.scenarios.index(focus[0])),
        r_options=_options((f"{figures.given(r)} hand-off{'s' * (r != 1)}" for r in view.r), view.r.index(focus[1])),
        system_options=_options((system.name for system in results.systems), 0),
        meaning=each_cell(lambda scenario, _: say(rules.scenario_in_words(spec, scenario))),
        verdict=each_cell(lambda scenario, r: _verdict(results, scenario, r)),
        summary=each_cell(lambda scenario, r: _summary(results, scenario, r)),
        flips=each_cell(lambda scenario, r: _flips(results, scenario, r)),
        confusions=each_system(confusions),
        intents=each_system(intents),
        table=to_html(rules.whole(view)),
        notes=to_html(figures.footer(view, *scores.notes(results))),
        style=assets.joinpath("report.css").read_text("utf-8"),
        data=json.dumps(charts, allow_nan=False).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script=assets.joinpath("report.js").read_text("utf-8"),
    )
