"""The numbers behind the report's charts, so that the page itself computes nothing."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from costspec.costs.exact import Point, to_float
from costspec.data.messages import Messages
from costspec.evaluation.breakdown import team_matrix
from costspec.evaluation.findings import Findings
from costspec.evaluation.sweep import Sweep
from costspec.evaluation.system import FixedSystem, System

Chart = dict[str, Any]

_VALUES_OF_R = 40
_THRESHOLDS = 200


def chart_data(findings: Findings, systems: Sequence[System], confident: Mapping[int, Messages]) -> Chart:
    """`confident` holds the rows of the systems that have confidences, by position."""
    selection = findings.selection
    sweep_of: dict[int, Sweep] = {}  # thresholds of one file share its rows
    for position, messages in confident.items():
        if id(messages) not in sweep_of:
            sweep_of[id(messages)] = Sweep(messages, systems[position].at(selection.focus).tally.weights)
    scenarios = []
    for scenario in selection.scenarios:
        points = selection.points_in(scenario)
        curves = [
            {"system": position, **_against_threshold(systems[position], sweep_of[id(messages)], points)}
            for position, messages in confident.items()
        ]
        teams = None
        if selection.costs.spec.teams:
            teams = [[team_matrix(system.at(point).tally, point) for system in systems] for point in points]
        against_r = _against_r(findings, systems, scenario)
        scenarios.append({"against_r": against_r, "against_threshold": curves, "teams": teams})
    return {
        "systems": [system.description.name for system in systems],
        "r": list(map(to_float, selection.r)),
        "scenarios": scenarios,
    }


def _against_threshold(system: System, sweep: Sweep, points: Sequence[Point]) -> Chart:
    curve = sweep.curve(points[0].scenario, _THRESHOLDS)
    price = to_float(system.description.price)
    return {
        "thresholds": curve.thresholds.tolist(),
        "costs": [np.round(curve.fixed + to_float(point.r) * curve.slope + price, 6).tolist() for point in points],
        "threshold": system.description.threshold,
        "chosen": [system.at(point).tally.cost(point) for point in points],
    }


def _against_r(findings: Findings, systems: Sequence[System], scenario: str) -> Chart:
    listed = findings.selection.r
    low = listed[0]
    high = listed[-1]
    if low == high:
        low /= 4
        high *= 4
    between = np.geomspace(to_float(low), to_float(high), _VALUES_OF_R)[1:-1].tolist()
    grid = sorted({low, high, *listed, *map(Fraction, between)})
    bands = [_band(system, scenario, grid if isinstance(system, FixedSystem) else listed) for system in systems]
    everything = to_float(systems[0].at(Point(scenario, listed[0])).tally.handing_everything_off.fixed)
    by_name = {system.description.name: system for system in systems}
    break_evens = []
    for r, name in _flips(findings, scenario).items():
        if low <= r <= high:
            point = Point(scenario, r)
            cost = by_name[name].at(point).tally.cost(point) if name in by_name else everything
            break_evens.append({"r": to_float(r), "cost": cost})
    return {"systems": bands, "hand_off_everything": everything, "break_evens": break_evens}


def _band(system: System, scenario: str, ratios: Sequence[Fraction]) -> Chart:
    points = [Point(scenario, r) for r in ratios]
    cost, low, high = zip(*(system.at(point).tally.estimate(point) for point in points), strict=True)
    return {"r": list(map(to_float, ratios)), "cost": cost, "low": low, "high": high}


def _flips(findings: Findings, scenario: str) -> dict[Fraction, str]:
    """Where the cheapest changes, with a choice that passes through there. Every crossing would bury the chart."""
    if not findings.are_lines:
        return {}
    flips = {span.from_r: span.system for span in findings.cheapest[scenario][1:]}
    if len(findings.pairs) == 1 and (r := findings.pairs[0].crossings[scenario].r):
        flips[r] = findings.systems[0].name
    return flips
