"""The spec that `costspec init` writes."""

from collections.abc import Iterable, Mapping, Sequence

from costspec.language.names import DEFAULT_HANDOFF
from costspec.language.words import yaml_name

_JUDGEMENTS = """\
# The rest is your judgement. Make it before you look at any results.
# A right answer costs 0, a hand-off 1, and a wrong answer r times its severity.
#
# Which messages must not get a wrong answer (fraud, safety, a deadline)?
# at_risk: [{example}]
#
# Ask whoever handles the complaints: how many ordinary wrong answers is one
# of those worth? And a wrong answer that still reaches the right team?
# severity:
#   at_risk: 5
#   same_team: 0.2{needs_teams}
#
# Also possible: out_of_scope, traffic, gate, rules of your own under severity,
# and under handoff, its price and more names for it.
"""


def _block(names: Iterable[str], indent: str = "  ") -> str:
    return "".join(f"{indent}- {yaml_name(name)}\n" for name in names)


def starter_text(
    *,
    intents: Sequence[str],
    teams: Mapping[str, Sequence[str]],
    fallbacks: Sequence[str],
    out_of_scope: Sequence[str],
    schema_file: str,
) -> str:
    """A valid spec of these names, with the judgements still to make as comments."""
    parts = [f"# yaml-language-server: $schema=./{schema_file}\nversion: 1\n"]
    if teams:
        members = (f"  {yaml_name(team)}:\n{_block(names, '    ')}" for team, names in teams.items())
        parts.append("teams:\n" + "".join(members))
    else:
        parts.append("labels:\n" + _block(intents))
    if out_of_scope:
        parts.append("# No intent fits these messages, so any answer is wrong.\nout_of_scope:\n" + _block(out_of_scope))
    if fallbacks:
        names = _block(dict.fromkeys([DEFAULT_HANDOFF, *fallbacks]), "    ")
        parts.append("# Predictions that mean: handed to a person.\nhandoff:\n  names:\n" + names)
    needs_teams = ""
    if not teams:
        needs_teams = "    # needs teams: {cards: [...], transfers: [...]}"
    parts.append(_JUDGEMENTS.format(example=yaml_name(intents[0]), needs_teams=needs_teams))
    return "\n".join(parts)
