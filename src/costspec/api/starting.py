"""`init`: from label sets to a first spec."""

from collections.abc import Sequence
from pathlib import Path

from costspec.api.outputs import write
from costspec.api.validating import validate_text
from costspec.errors import InputError
from costspec.language.labels import LabelSet
from costspec.language.names import DEFAULT_HANDOFF, is_fallback, is_out_of_scope
from costspec.language.schema import SCHEMA_FILE, schema_text
from costspec.language.starter import starter_text
from costspec.language.words import how_many, quote, quoted
from costspec.sources.labels.formats import read_labels

UNASSIGNED = "unassigned"


def starter(sources: Sequence[LabelSet]) -> tuple[str, list[str]]:
    """The spec's text, and what to tell the user about it."""
    names = dict.fromkeys(name for source in sources for name in source.names)
    marked = {name for source in sources for name in source.out_of_scope}
    outside = dict.fromkeys(name for name in names if name in marked or is_out_of_scope(name))
    flagged = [*(name for source in sources for name in source.fallbacks), *filter(is_fallback, names)]
    fallbacks = dict.fromkeys(name for name in flagged if name not in outside)
    intents = [name for name in names if name not in outside and name not in fallbacks and name != DEFAULT_HANDOFF]
    if not intents:
        raise InputError("these sources hold no intent, only fallback and out-of-scope names; give the label set")
    said = [note for source in sources for note in source.notes]
    teams: dict[str, list[str]] = {}
    unplaced = dict.fromkeys(intents)
    for team, members in (item for source in sources for item in source.teams.items()):
        for name in members:
            if name in unplaced:
                del unplaced[name]
                teams.setdefault(team, []).append(name)
            elif name in intents and name not in teams.get(team, ()):
                said.append(f"{quote(name)} is in two teams; it stays in the first, not in {quote(team)}.")
    if teams and unplaced:
        teams.setdefault(UNASSIGNED, []).extend(unplaced)
        said.append(f"{quoted(unplaced)} had no team; move each from {UNASSIGNED} to its own.")
    if fallbacks:
        said.append(f"Declared as hand-off names: {quoted(fallbacks)}.")
    if outside:
        said.append(f"Declared as out of scope: {quoted(outside)}.")
    if fallbacks or outside:
        said.append(
            "Predicting such a name now costs a hand-off. As an intent, it could count as a right answer, for free."
        )
    text = starter_text(
        intents=intents, teams=teams, fallbacks=list(fallbacks), out_of_scope=list(outside), schema_file=SCHEMA_FILE
    )
    summary = how_many(len(intents), "intent") + (f" in {how_many(len(teams), 'team')}" if teams else "")
    return text, [summary, *said]


def init(sources: Sequence[str], output: str) -> tuple[str, list[str]]:
    """Writes the spec and its schema, unless `output` is "-"."""
    text, said = starter([read_labels(source, with_predictions=True) for source in sources])
    validate_text(text, output).require()
    if output != "-":
        write(output, text.encode(), None)
        schema = Path(output).with_name(SCHEMA_FILE)
        if not schema.exists():
            write(schema, schema_text().encode(), None)
    return text, said
