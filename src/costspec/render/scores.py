"""The page of `score` and `compare`."""

from collections import defaultdict

from costspec.evaluation.findings import Findings, PairFindings, SystemFindings
from costspec.evaluation.selection import Selection
from costspec.language.words import listing
from costspec.render import details, figures, verdicts
from costspec.render.blocks import Block, Heading, TextTable, say
from costspec.render.footer import columns_note, footer
from costspec.render.gate import gate_page
from costspec.render.read_by import read_by_table


def page(findings: Findings, *, everything: bool) -> list[Block]:
    """The answer, how sure it is, the figures, and whichever details the findings hold."""
    selection = findings.selection
    blocks = gate_page(findings.gate) if findings.gate else []
    blocks += say(*verdicts.leads(findings), strong=True)
    blocks += say(*system_notes(findings))
    blocks += say(*verdicts.handing_off(findings), figures.R_MEANS)
    for pair in findings.pairs:
        blocks += _sureness(selection, pair, with_break_even=len(findings.systems) > 2)
    blocks += _counts(findings) + read_by_table({system.name: system.read_by for system in findings.systems})
    blocks += _costs(findings) + _money(findings)
    for system in findings.systems:
        blocks += _segments(selection, system)
    for pair in findings.pairs:
        if pair.groups:
            blocks += details.of_pair(selection, pair, selection.focus, everything=everything)
    for system in findings.systems:
        if system.confusions:
            blocks += details.of_system(selection, system, selection.focus, everything=everything)
    return blocks + footer(selection, *notes(findings))


def _sureness(selection: Selection, pair: PairFindings, *, with_break_even: bool) -> list[Block]:
    lines = []
    for scenario in selection.scenarios:
        sentence = verdicts.sureness(selection, pair, scenario)
        if with_break_even and pair.crossings:
            sentence = f"{verdicts.which_is_cheaper(pair.crossings[scenario], pair.a, pair.b)}; {sentence}"
        lines.append(f"{scenario}: {sentence}")
    return [Heading(f"How sure, at 95%: {pair.a} against {pair.b}"), *say(*lines)]


def _counts_of(selection: Selection, system: SystemFindings) -> dict[str, str]:
    spec = selection.costs.spec
    outcomes = system.costs.at[selection.focus].outcomes
    totals = {
        "messages": outcomes.messages,
        "right": outcomes.right,
        "wrong": outcomes.wrong,
        "handed off": outcomes.handed,
    }
    if spec.unknown_prediction != "error":
        totals["unknown predictions"] = system.unknown
    if spec.empty_prediction != "error":
        totals["empty predictions"] = system.empty
    shares = {"accuracy": "accuracy", "accuracy when answering": "answered_accuracy"}
    if spec.out_of_scope or spec.retired:
        shares["out-of-scope recall"] = "out_of_scope_recall"
    cells = {title: f"{total:,}" for title, total in totals.items()}
    return cells | {title: figures.proportion(system.proportions[key]) for title, key in shares.items()}


def _counts(findings: Findings) -> list[Block]:
    columns = [_counts_of(findings.selection, system) for system in findings.systems]
    rows = [(title, *(column[title] for column in columns)) for title in columns[0]]
    title = "Messages" if findings.are_lines else f"Messages ({figures.place(findings.selection.focus)})"
    return [Heading(title), TextTable(("", *(system.name for system in findings.systems)), rows)]


def _costs(findings: Findings) -> list[Block]:
    header = ["scenario", "r", *(system.name for system in findings.systems)]
    header += [f"{pair.b} minus {pair.a}" for pair in findings.pairs]
    rows = []
    for point in findings.selection.points:
        costs = [figures.estimate(system.costs.at[point].estimate) for system in findings.systems]
        differences = [figures.difference(pair.differences[point]) for pair in findings.pairs]
        rows.append((*figures.row_label(findings.selection, point), *costs, *differences))
    return [Heading("Cost per message, in hand-offs (95% interval)"), TextTable(header, rows, 2)]


def _money(findings: Findings) -> list[Block]:
    spec = findings.selection.costs.spec
    if spec.price is None:
        return []
    rows = []
    for point in findings.selection.points:
        amounts = [figures.money(system.costs.at[point].money) for system in findings.systems]
        rows.append((*figures.row_label(findings.selection, point), *amounts))
    return [
        Heading(f"{spec.currency or 'Money'} per 1,000 messages"),
        TextTable(("scenario", "r", *(system.name for system in findings.systems)), rows, 2),
    ]


def _segments(selection: Selection, system: SystemFindings) -> list[Block]:
    if not system.segments:
        return []
    rows = []
    for name, costs in system.segments.items():
        cost = costs.at[selection.focus]
        counts = (cost.outcomes.messages, cost.outcomes.wrong, cost.outcomes.handed)
        rows.append((name or "(empty)", *(f"{count:,}" for count in counts), figures.estimate(cost.estimate)))
    column = system.description.columns.get("segment", "segment")
    return [
        Heading(f"{system.name}: cost by {column} ({figures.place(selection.focus)})"),
        TextTable((column, "messages", "wrong", "handed off", "cost per message"), rows),
    ]


def system_notes(findings: Findings) -> list[str]:
    """They may change how the answer is read, so they stand right under it."""
    names_by_note = defaultdict(list)
    for system in findings.systems:
        for note in system.description.notes:
            names_by_note[note].append(system.name)
        if system.costs.units is not None:
            names_by_note[figures.units_note(system.costs.units)].append(system.name)
    return [f"{listing(names)}: {note}." for note, names in names_by_note.items()]


def notes(findings: Findings) -> list[str]:
    """What the intervals allow for, and how the data was read and weighted."""
    names_by_mistake = defaultdict(list)
    for system in findings.systems:
        unseen = [cost.unseen for cost in system.costs.at.values() if cost.unseen]
        if unseen:
            worst = max(unseen, key=lambda mistake: (mistake.fixed or 0, mistake.severity))
            size = f"severity {figures.written(worst.severity)}"
            if worst.fixed is not None:
                size = f"a fixed cost of {figures.written(worst.fixed)}"
            mistake = f"{worst.truth} answered with {worst.answer} ({size})"
            names_by_mistake[mistake].append(system.name)
    lines = [
        f"Upper bounds of {listing(names)} allow for a mistake that never occurred, such as {mistake}."
        for mistake, names in names_by_mistake.items()
    ]
    for pair in findings.pairs:
        if pair.why_unpaired:
            lines.append(f"Rows are unpaired ({pair.why_unpaired}), so differences have the wider interval.")
    if findings.selection.costs.spec.traffic:
        lines.append("Costs are weighted by traffic. Counts, accuracy, precision and recall are not.")
    for system in findings.systems:
        lines += columns_note(system.description.columns)
    return list(dict.fromkeys(lines))
