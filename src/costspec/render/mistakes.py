"""The page and the data of `mistakes`."""

from dataclasses import asdict

from costspec.evaluation.mistakes import Mistake, Mistakes
from costspec.language.words import how_many, quote
from costspec.render import data, figures
from costspec.render.blocks import Block, Heading, say
from costspec.render.scores import columns_in_words


def to_data(found: Mistakes) -> data.Data:
    scenario, r = found.view.focus
    return data.stamp(found.view) | {
        "system": found.score.name,
        "scenario": scenario,
        "r": data.number(r),
        "wrong": found.score.wrong,
        "intent": found.intent and data.intent(found.intent),
        "totals": {listing.kind: listing.messages for listing in found.listings},
        "mistakes": [
            {"kind": listing.kind, **asdict(mistake), "similar": [example._asdict() for example in mistake.similar]}
            for listing in found.listings
            for mistake in listing.shown
        ],
        "coverage": found.coverage and found.coverage._asdict(),
    }


def _entry(mistake: Mistake) -> list[Block]:
    outcome = "handed off" if mistake.handed else f"answered with {mistake.decision}"
    details = [f"costs {figures.given(mistake.cost)}"]
    details += [] if mistake.confidence is None else [f"confidence {mistake.confidence:.6g}"]
    details += [f"{mistake.messages:,} messages"] * (mistake.messages > 1) + [mistake.id or ""] * bool(mistake.id)
    return say(
        *([quote(mistake.text, 400)] if mistake.text else []),
        f"{mistake.truth}, {outcome}",
        "; ".join(details),
        *(f"like the training example {quote(text, 400)} ({similarity:.2f})" for text, similarity in mistake.similar),
    )


def page(found: Mistakes) -> list[Block]:
    score, intent = found.score, found.intent
    lead = [f"{score.name} gave {how_many(score.wrong, 'wrong answer')} to {how_many(score.messages, 'message')}."]
    if intent:
        precision, recall = map(figures.proportion, (intent.precision, intent.recall))
        lead.append(f"{intent.name}: precision {precision}, recall {recall}.")
    blocks = say(*lead, strong=True)
    if (coverage := found.coverage) and coverage.wrong:
        blocks += say(
            f"The {coverage.pairs:,} most similar of {how_many(coverage.all_pairs, 'pair')} of intents cover "
            f"{coverage.covered:,} of the {coverage.wrong:,} ({coverage.covered / coverage.wrong:.0%})."
        )
    for listing in found.listings:
        where = figures.place(*found.view.focus)
        blocks.append(Heading(f"{listing.kind.capitalize()}: {listing.messages:,}, costliest first ({where})"))
        blocks += [block for mistake in listing.shown for block in _entry(mistake)]
        if sum(mistake.messages for mistake in listing.shown) < listing.messages:
            blocks += say("More with --top N or --all.")
    notes = [f"{score.name}: {note}." for note in score.about.notes]
    if any(m.text is None for listing in found.listings for m in listing.shown):
        notes.append("To see the messages, give a file with their ids and text: --texts FILE.")
    return blocks + figures.footer(
        found.view, *notes, *[columns_in_words(score.about.columns)] * bool(score.about.columns)
    )
