"""One HTML file that works offline, for a reader who has never heard of r.

Every scenario and r is written out here. The page's script only shows the chosen one and draws the charts.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any

from costspec.costs.exact import Point
from costspec.evaluation.findings import Findings, SystemFindings
from costspec.evaluation.selection import Selection
from costspec.language.words import how_many
from costspec.render import answer, details, figures, notes, rules, verdicts
from costspec.render.blocks import Block, say
from costspec.render.footer import footer
from costspec.render.markup import escape, to_html

MARKER = '<meta name="generator" content="costspec-report">'


def _handoffs(r: Fraction) -> str:
    return "1 hand-off" if r == 1 else f"{figures.written(r)} hand-offs"


def _wrong_answer(selection: Selection) -> str:
    """The one that r prices."""
    return "a wrong answer without a fixed cost" if selection.costs.spec.fixed else "a wrong answer"


def _verdict(findings: Findings, point: Point) -> list[Block]:
    return say(answer.sentence(findings.selection, findings.answers[point]), strong=True)


def _summary(findings: Findings, point: Point) -> list[Block]:
    return answer.table(findings.selection, findings.answers[point])


def _flips(findings: Findings, point: Point) -> list[Block]:
    return say(verdicts.over_r(findings, point.scenario), *verdicts.handing_off(findings, point.scenario))


def _confusions(system: SystemFindings, point: Point) -> list[Block]:
    if not system.confusions[point]:
        return say("There were no wrong answers.")
    return [details.confusions_table(system.confusions[point])]


def _intents(findings: Findings, system: SystemFindings) -> str:
    blocks: list[Block] = []
    if not findings.are_lines:
        blocks += say(f"As decided at {figures.place(findings.selection.focus)}.")
    return to_html([*blocks, details.intents_table(system.intents)])


def _caveats(findings: Findings) -> str:
    lines = notes.system_notes(findings)
    if findings.selection.costs.spec.traffic:
        lines.append("Costs are weighted to match real traffic, so some messages count for more than others.")
    return to_html(say(*lines))


def _options(values: Iterable[str], selected: int) -> str:
    options = []
    for position, value in enumerate(values):
        flag = " selected" if position == selected else ""
        options.append(f'<option value="{position}"{flag}>{escape(value)}</option>')
    return "".join(options)


def _switched(attribute: str, parts: Mapping[str, str], shown: str) -> str:
    """Parts of which the script shows one at a time."""
    divisions = []
    for key, html in parts.items():
        flag = "" if key == shown else " hidden"
        divisions.append(f'<div {attribute}="{key}"{flag}>{html}</div>')
    return "\n".join(divisions)


def _each_point(selection: Selection, blocks_at: Callable[[Point], list[Block]]) -> str:
    def key(point: Point) -> str:
        return f"{selection.scenarios.index(point.scenario)} {selection.r.index(point.r)}"

    parts = {key(point): to_html(blocks_at(point)) for point in selection.points}
    return _switched("data-cell", parts, key(selection.focus))


def _each_system(parts: Iterable[str]) -> str:
    return _switched("data-system", {str(position): html for position, html in enumerate(parts)}, "0")


def to_report(findings: Findings, charts: Mapping[str, Any]) -> str:
    """The findings must have every pair, and the confusions at every point."""
    from plotly.offline import get_plotlyjs

    selection = findings.selection
    spec = selection.costs.spec
    systems = findings.systems
    assets = files("costspec.render")
    messages = systems[0].costs.at[selection.focus].outcomes.messages
    sizes = f"{how_many(len(systems), 'system')} on {how_many(messages, 'message')}."
    at_sign = ""
    if any(system.description.threshold is not None for system in systems):
        at_sign = " The number after @ is a confidence threshold: below it, the system hands off."
    fixed_costs = ""
    if spec.fixed:
        fixed_costs = " A confusion with a fixed cost has no severity: it costs the same at every r."
    charts = {**charts, "r_labels": list(map(figures.written, selection.r))}
    return Template(assets.joinpath("report.html").read_text("utf-8")).substitute(
        marker=MARKER,
        caveats=_caveats(findings),
        at_sign=at_sign,
        wrong_answer=_wrong_answer(selection).capitalize(),
        fixed_costs=fixed_costs,
        title=escape(spec.name or "Cost report"),
        subtitle=escape(f"{spec.description or ''} {sizes}".strip()),
        scenario_options=_options(selection.scenarios, selection.scenarios.index(selection.focus.scenario)),
        r_options=_options(map(_handoffs, selection.r), selection.r.index(selection.focus.r)),
        system_options=_options((system.name for system in systems), 0),
        meaning=_each_point(selection, lambda point: say(rules.scenario_in_words(spec, point.scenario))),
        verdict=_each_point(selection, partial(_verdict, findings)),
        summary=_each_point(selection, partial(_summary, findings)),
        flips=_each_point(selection, partial(_flips, findings)),
        confusions=_each_system(_each_point(selection, partial(_confusions, system)) for system in systems),
        intents=_each_system(_intents(findings, system) for system in systems),
        table=to_html(rules.whole_table(selection)),
        notes=to_html(footer(selection, *notes.unseen_notes(findings), *notes.reading_notes(findings))),
        style=assets.joinpath("report.css").read_text("utf-8"),
        data=json.dumps(charts, allow_nan=False).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script=assets.joinpath("report.js").read_text("utf-8"),
    )
