"""The answer, in sentences."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import inf

from costspec.evaluation.gate import Gate
from costspec.evaluation.lines import BreakEven
from costspec.evaluation.pair import Pair
from costspec.evaluation.results import HAND_OFF_EVERYTHING, Results
from costspec.evaluation.view import View
from costspec.language.words import listing
from costspec.render import figures
from costspec.render.blocks import Block, Heading, TextTable, say


def crossing(found: BreakEven, a: str, b: str) -> str:
    first, second = (a, b) if found.cheaper == "a" else (b, a)
    if found.exact is not None:
        return f"{first} is cheaper below r = {figures.ratio(found.exact)}, {second} above."
    if found.relation == "equal":
        return f"{a} and {b} cost the same at every r."
    if found.relation == "parallel":
        return f"{first} is cheaper at every r, always by the same amount."
    return f"{first} is cheaper at every r: the lines never cross."


def _at_listed(groups: dict[str, list[str]]) -> str:
    return "; ".join(f"{what} at r = {', '.join(values)}" for what, values in groups.items())


def cheapest(results: Results, scenario: str) -> str:
    spans = results.cheapest(scenario)
    if results.straight:
        return "cheapest is " + "; ".join(f"{s.system} {figures.r_range(s.from_r, s.to_r)}" for s in spans) + "."
    groups: dict[str, list[str]] = {}
    for span in spans:
        groups.setdefault(span.system, []).append(figures.given(span.from_r))
    return f"cheapest is {_at_listed(groups)}."


def leads(results: Results) -> list[str]:
    """One line per scenario."""
    view, systems = results.view, results.systems
    if len(systems) == 1:
        score = systems[0].at(*view.focus)
        costs = figures.estimate(score.estimate(*view.focus))
        return [f"{score.name} costs {costs} hand-offs per message ({figures.place(*view.focus)})."]
    lines = []
    for scenario in view.scenarios:
        found = results.pairs[0].break_even(scenario) if len(results.pairs) == 1 else None
        told = crossing(found, systems[0].name, systems[1].name) if found else cheapest(results, scenario)
        lines.append(f"{scenario}: {told}")
    return lines


def handing_off(results: Results) -> list[str]:
    """Where no system is worth running."""
    if len(results.systems) > 1 and not (len(results.pairs) == 1 and results.straight):
        return []  # the lead has said it
    places = [
        f"{figures.r_range(start, end) if results.straight else f'at r = {figures.given(start)}'} ({scenario})"
        for scenario in results.view.scenarios
        for _, name, start, end in results.cheapest(scenario)
        if name == HAND_OFF_EVERYTHING
    ]
    them = "it" if len(results.systems) == 1 else "them"
    return [f"Handing everything off beats {them} {listing(places, 12)}."] if places else []


def sureness(view: View, pair: Pair, scenario: str) -> str:
    """Where each of the two is surely cheaper, and where this data cannot tell."""
    if not pair.straight:
        groups: dict[str, list[str]] = {}
        for r in view.r:
            _, low, high = pair.difference(scenario, r)
            winner = pair.a.name if low > 0 else pair.b.name if high < 0 else None
            groups.setdefault(f"surely {winner}" if winner else "cannot tell", []).append(figures.given(r))
        return f"{_at_listed(groups)}."
    ranges = zip(pair.surely_cheaper(scenario), (pair.a.name, pair.b.name), strict=True)

    def parts() -> Iterator[str]:
        reached = 0.0
        for (start, end), name in sorted((found, name) for found, name in ranges if found):
            if start > reached:
                yield f"cannot tell {figures.r_range(reached, start)}"
            yield f"surely {name} {figures.r_range(start, end)}"
            reached = end
        if reached < inf:
            yield f"cannot tell {figures.r_range(reached, None).replace('every', 'any')}"

    return "; ".join(parts()) + "."


def gate(found: Gate, baseline: str) -> str:
    margin = f"the margin of {figures.given(found.settings.margin)}"
    if found.verdict == "pass":
        return f"Gate: pass. No system costs more than {baseline} by over {margin}."
    names = list(dict.fromkeys(test.system for test in found.where))
    where = listing(dict.fromkeys(f"{t.scenario} at r = {figures.given(t.r)}" for t in found.where), 4)
    if found.verdict == "fail":
        verb = "is" if len(names) == 1 else "are"
        return f"Gate: fail. {listing(names)} {verb} surely costlier than {baseline} by over {margin}, in {where}."
    return f"Gate: cannot tell. {listing(names)} may cost more than {baseline} by over {margin}, in {where}."


def from_counts(found: BreakEven, costs: Mapping[Fraction, tuple[float, float]]) -> list[Block]:
    exactly = [f"They cost the same at r = {found.exact}."] if found.exact else []
    blocks = say(crossing(found, "A", "B"), strong=True) + say(*exactly, figures.R_MEANS)
    rows = [
        (f"{figures.ratio(r)} (break-even)" if r == found.exact else figures.given(r), *map(figures.cost, both))
        for r, both in costs.items()
    ]
    return [*blocks, Heading("Cost per message, in hand-offs"), TextTable(("r", "A", "B"), rows)] if rows else blocks
