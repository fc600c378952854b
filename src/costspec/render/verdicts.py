"""The answer, in sentences."""

from collections import defaultdict
from collections.abc import Mapping
from math import inf

from costspec.evaluation.findings import Findings, PairFindings
from costspec.evaluation.handing_off import HAND_OFF_EVERYTHING
from costspec.evaluation.lines import Crossing
from costspec.evaluation.pair import SurelyCheaper
from costspec.evaluation.selection import Selection
from costspec.language.words import listing
from costspec.render import figures


def which_is_cheaper(crossing: Crossing, a: str, b: str) -> str:
    """Of two systems with these names. Without a full stop."""
    if crossing.relation == "equal":
        return f"{a} and {b} cost the same at every r"
    first, second = (a, b) if crossing.cheaper == "a" else (b, a)
    if crossing.r is not None:
        return f"{first} is cheaper below r = {figures.ratio(crossing.r)}, {second} above"
    if crossing.relation == "parallel":
        return f"{first} is cheaper at every r, always by the same amount"
    return f"{first} is cheaper at every r: the lines never cross"


def _at_listed(ratios_by_phrase: Mapping[str, list[str]]) -> str:
    return "; ".join(f"{phrase} at r = {', '.join(ratios)}" for phrase, ratios in ratios_by_phrase.items())


def cheapest(findings: Findings, scenario: str) -> str:
    """Who is cheapest over each range of r, or at each listed r."""
    spans = findings.cheapest[scenario]
    if findings.are_lines:
        ranges = "; ".join(f"{span.system} {figures.r_range(span.from_r, span.to_r)}" for span in spans)
        return f"cheapest is {ranges}."
    ratios_by_system = defaultdict(list)
    for span in spans:
        ratios_by_system[span.system].append(figures.written(span.from_r))
    return f"cheapest is {_at_listed(ratios_by_system)}."


def _is_two_lines(findings: Findings) -> bool:
    return len(findings.systems) == 2 and bool(findings.pairs) and findings.are_lines


def leads(findings: Findings) -> list[str]:
    """One system's cost; or for several, a line per scenario."""
    selection = findings.selection
    if len(findings.systems) == 1:
        (system,) = findings.systems
        cost = figures.estimate(system.costs.at[selection.focus].estimate)
        return [f"{system.name} costs {cost} hand-offs per message ({figures.place(selection.focus)})."]
    if _is_two_lines(findings):
        (pair,) = findings.pairs
        return [f"{name}: {which_is_cheaper(pair.crossings[name], pair.a, pair.b)}." for name in selection.scenarios]
    return [f"{scenario}: {cheapest(findings, scenario)}" for scenario in selection.scenarios]


def handing_off(findings: Findings) -> list[str]:
    """Where no system is worth running, unless the leads have said it."""
    if len(findings.systems) > 1 and not _is_two_lines(findings):
        return []
    places = []
    for scenario, spans in findings.cheapest.items():
        for span in spans:
            if span.system != HAND_OFF_EVERYTHING:
                continue
            if findings.are_lines:
                places.append(f"{figures.r_range(span.from_r, span.to_r)} ({scenario})")
            else:
                places.append(f"at r = {figures.written(span.from_r)} ({scenario})")
    if not places:
        return []
    them = "it" if len(findings.systems) == 1 else "them"
    return [f"Handing everything off beats {them} {listing(places, 12)}."]


def sureness(selection: Selection, pair: PairFindings, scenario: str) -> str:
    """Where each of the two is surely cheaper, and where this data cannot tell."""
    if scenario in pair.surely_cheaper:
        return _sure_ranges(pair, pair.surely_cheaper[scenario])
    ratios_by_phrase = defaultdict(list)
    for point in selection.points_in(scenario):
        difference = pair.differences[point]
        if difference.low > 0:
            phrase = f"surely {pair.a}"
        elif difference.high < 0:
            phrase = f"surely {pair.b}"
        else:
            phrase = "cannot tell"
        ratios_by_phrase[phrase].append(figures.written(point.r))
    return f"{_at_listed(ratios_by_phrase)}."


def _sure_ranges(pair: PairFindings, ranges: SurelyCheaper) -> str:
    named = sorted((span, name) for span, name in zip(ranges, (pair.a, pair.b), strict=True) if span)
    if not named:
        return "cannot tell at any r."
    parts = []
    reached = 0.0
    for span, name in named:
        if span.start > reached:
            parts.append(f"cannot tell {figures.r_range(reached, span.start)}")
        parts.append(f"surely {name} {figures.r_range(*span)}")
        reached = span.end
    if reached < inf:
        parts.append(f"cannot tell {figures.r_range(reached, None)}")
    return "; ".join(parts) + "."
