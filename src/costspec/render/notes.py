"""What a reader of costs must also know."""

from collections import defaultdict
from collections.abc import Sequence

from costspec.evaluation.findings import Findings, SystemFindings
from costspec.language.words import how_many, listing
from costspec.render import figures
from costspec.render.footer import columns_note


def system_notes(findings: Findings) -> list[str]:
    """They may change how the answer is read, so they stand right under it."""
    names_by_note = defaultdict(list)
    for system in findings.systems:
        for note in system.description.notes:
            names_by_note[note].append(system.name)
        if odd := _odd_predictions(system):
            names_by_note[odd].append(system.name)
        if system.costs.units is not None:
            names_by_note[figures.units_note(system.costs.units)].append(system.name)
    lines = [f"{_who(findings, names)}: {note}." for note, names in names_by_note.items()]
    if findings.handed_off_from is not None:
        lines.append(
            f"Handing everything off is priced on the messages of {findings.handed_off_from}. The other systems' "
            "messages would cost more or less to hand off, so they may not be a like sample."
        )
    return lines


def _odd_predictions(system: SystemFindings) -> str:
    counts = {"unknown prediction": system.unknown, "empty prediction": system.empty}
    return listing(how_many(count, noun) for noun, count in counts.items() if count)


def _who(findings: Findings, names: Sequence[str]) -> str:
    return "Every system" if len(names) == len(findings.systems) > 2 else listing(names)


def unseen_notes(findings: Findings) -> list[str]:
    """What the systems' upper bounds allow for."""
    names_by_mistake = defaultdict(list)
    for system in findings.systems:
        unseen = {point: cost.unseen for point, cost in system.costs.at.items() if cost.unseen}
        if unseen:
            focus = findings.selection.focus
            point = focus if focus in unseen else max(unseen, key=lambda point: unseen[point].cost(point.r))
            names_by_mistake[figures.place(point), figures.mistake(unseen[point])].append(system.name)
    return [
        f"In {place}, upper bounds of {listing(names)} allow for a mistake that never occurred, such as {mistake}."
        for (place, mistake), names in names_by_mistake.items()
    ]


def reading_notes(findings: Findings) -> list[str]:
    """How the data was read, paired and weighted."""
    lines = [f"Rows are unpaired ({why}), so differences have the wider interval." for why in findings.why_unpaired]
    if findings.selection.costs.spec.traffic:
        lines.append("Costs are weighted by traffic. Counts, accuracy, precision and recall are not.")
    for system in findings.systems:
        lines += columns_note(system.description.columns)
    return list(dict.fromkeys(lines))
