"""The break-even of two systems that are known only by four counts."""

from collections.abc import Sequence

from costspec.api.display import Page
from costspec.api.scoring import line_of_counts
from costspec.costs.exact import to_float
from costspec.errors import InputError
from costspec.evaluation.lines import crossing
from costspec.evaluation.view import ratios
from costspec.language.spec import DEFAULT_R
from costspec.render import data, verdicts


def break_even_page(wrong: Sequence[int], handed: Sequence[int], messages: int | None, r: Sequence[str]) -> Page:
    counts = list(zip(wrong, handed, strict=True))
    if messages and max(map(sum, counts)) > messages:
        raise InputError(f"wrong and handed add up to {max(map(sum, counts)):,}, which is more than --messages")
    if r and not messages:
        raise InputError("costs at an r are per message; add --messages")
    a, b = (line_of_counts(system, messages or 1) for system in counts)
    found = crossing(a, b)
    shown = sorted({*(ratios(r) or DEFAULT_R), *filter(None, [found.exact])}) if messages else []
    costs = {value: (to_float(a.at(value)), to_float(b.at(value))) for value in shown}
    rows = [{"r": to_float(value), "a": first, "b": second} for value, (first, second) in costs.items()]
    return Page(lambda: verdicts.from_counts(found, costs), lambda: data.break_even(found) | {"costs": rows})
