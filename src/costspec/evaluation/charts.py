"""The numbers behind the report's charts, so that the page itself computes nothing."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from costspec.costs.exact import to_float
from costspec.evaluation.messages import Messages
from costspec.evaluation.results import Results
from costspec.evaluation.score import Score, System
from costspec.evaluation.sweep import Sweep

_POINTS = 40
_THRESHOLDS = 200


def _against_r(results: Results, scenario: str) -> dict[str, Any]:
    view = results.view
    low, high = (view.r[0] / 4, view.r[0] * 4) if len(view.r) == 1 else (view.r[0], view.r[-1])
    grid = sorted(
        {*view.r, *map(Fraction, np.geomspace(to_float(low), to_float(high), _POINTS)[1:-1].tolist()), low, high}
    )

    def band(system: System) -> dict[str, Any]:
        ratios = grid if isinstance(system, Score) else view.r
        value, lower, upper = zip(*(system.at(scenario, r).estimate(scenario, r) for r in ratios), strict=True)
        return {"r": list(map(to_float, ratios)), "cost": value, "low": lower, "high": upper}

    # Only where the cheapest system changes: every pair's crossing would bury the chart.
    crossings = {span.from_r: span.system for span in results.cheapest(scenario)[1:] if results.straight}
    if len(results.pairs) == 1 and (found := results.pairs[0].break_even(scenario)) and found.exact:
        crossings[found.exact] = results.systems[0].name
    everything = to_float(results.systems[0].at(scenario, view.r[0]).handing_everything_off().fixed)
    by_name = {system.name: system for system in results.systems}
    return {
        "systems": [band(system) for system in results.systems],
        "hand_off_everything": everything,
        "break_evens": [
            {"r": to_float(r), "cost": by_name[name].cost(scenario, r) if name in by_name else everything}
            for r, name in crossings.items()
            if low <= r <= high
        ],
    }


def chart_data(results: Results, confident: Mapping[int, Messages]) -> dict[str, Any]:
    """`confident` holds the rows of the systems that have confidences, by position."""
    view = results.view
    sweeps: dict[int, Sweep] = {}
    for position, messages in confident.items():
        if id(messages) not in sweeps:
            sweeps[id(messages)] = Sweep(messages, results.systems[position].at(*view.focus).mix)

    def against_threshold(scenario: str) -> list[dict[str, Any]]:
        curves = []
        for position, messages in confident.items():
            system = results.systems[position]
            bars, fixed, slope = sweeps[id(messages)].curve(scenario, _THRESHOLDS)
            costs = [np.round(fixed + to_float(r) * slope + to_float(system.about.price), 6).tolist() for r in view.r]
            chosen = [system.cost(scenario, r) for r in view.r]
            curves.append(
                {
                    "system": position,
                    "thresholds": bars.tolist(),
                    "costs": costs,
                    "threshold": system.about.threshold,
                    "chosen": chosen,
                }
            )
        return curves

    def heat(scenario: str) -> list[Sequence[Any]]:
        return [[system.at(scenario, r).team_matrix(scenario, r) for system in results.systems] for r in view.r]

    return {
        "systems": [system.name for system in results.systems],
        "r": list(map(to_float, view.r)),
        "scenarios": [
            {
                "against_r": _against_r(results, scenario),
                "against_threshold": against_threshold(scenario),
                "teams": heat(scenario) if view.costs.spec.teams else None,
            }
            for scenario in view.scenarios
        ],
    }
