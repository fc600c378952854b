"""Teams, checked both ways: every member is an intent, and every intent is in one team."""

import re
from collections import Counter
from typing import NamedTuple

from costspec.language.diagnostics import Note, Report
from costspec.language.draft import Draft
from costspec.language.names import Speller
from costspec.language.nodes import Scalar
from costspec.language.vocabulary import MISSING_COMMA, Vocabulary, distinct, how_to_declare
from costspec.language.words import quote


class _Membership(NamedTuple):
    """Who is where, once each team has been read."""

    # Intents that no team lists.
    teamless: list[str]
    # Members that are no label.
    strangers: list[Scalar]


def fill_teams(draft: Draft, vocabulary: Vocabulary, teams: dict[Scalar, list[Scalar]]) -> set[str]:
    """Sort the intents into `vocabulary.teams`, and return those reported as having none."""
    membership = _place_members(draft.report, vocabulary, teams)
    _check_labels_for_missing_comma(draft.report, vocabulary, membership)
    meant = _report_strangers(vocabulary, membership)
    if not vocabulary.complete:
        return set()
    # A misspelling also leaves its intent without a team: one mistake, one diagnostic.
    teamless = [intent for intent in membership.teamless if intent not in meant]
    for intent in _surely_teamless(draft, teamless):
        _report_teamless(draft, vocabulary, intent)
    if teamless or membership.strangers:
        draft.damage("teams", "")  # no team has this name: the teams as a whole are in doubt, but no one of them
    return set(teamless)


def _place_members(report: Report, vocabulary: Vocabulary, teams: dict[Scalar, list[Scalar]]) -> _Membership:
    """Puts each intent in the first team that lists it."""
    first_listed: dict[str, tuple[str, Scalar]] = {}
    strangers = []
    for team, members in teams.items():
        for name in distinct(report, members):
            if name in vocabulary.out_of_scope:
                message = f"{quote(name)} is out of scope, so it has no team"
                report.add("out-of-scope-in-team", name.place, message, "remove it from the team")
            elif name in vocabulary.handoff_names:
                message = f"{quote(name)} means a hand-off, so it has no team"
                report.add("handoff-in-team", name.place, message, "remove it from the team")
            elif name in first_listed:
                first_team, first = first_listed[name]
                message = f"{quote(name)} is in two teams, {quote(first_team)} and {quote(team)}"
                note = Note("first listed here", first.place)
                report.add("intent-in-two-teams", name.place, message, "keep it in one", note)
            elif name in vocabulary.intents:
                first_listed[name] = (team, name)
                vocabulary.teams[team].append(str(name))
            else:
                strangers.append(name)
    teamless = [intent for intent in vocabulary.intents if intent not in first_listed]
    return _Membership(teamless, strangers)


def _check_labels_for_missing_comma(report: Report, vocabulary: Vocabulary, membership: _Membership) -> None:
    """A label "a b", where the teams list a and b, is one mistake, and puts the label set in doubt."""
    if not vocabulary.complete:
        return
    strangers = set(membership.strangers)
    for label in membership.teamless:
        if " " in label and strangers.issuperset(label.split()):
            message = f"{quote(label)} is in no team"
            report.add("intent-without-team", vocabulary.place_of(label), message, MISSING_COMMA)
            vocabulary.complete = False
            return


def _report_strangers(vocabulary: Vocabulary, membership: _Membership) -> set[str]:
    """Report each member that is no label, and return the intents that were probably meant."""
    speller = Speller(membership.teamless)
    meant: set[str] = set()
    for name in membership.strangers:
        intents = vocabulary.run_together(name)
        if intents:
            vocabulary.report_unknown(name)
            meant.update(intents)
            continue
        nearest = speller.nearest(name, claim=True)
        vocabulary.report_unknown(name, nearest)
        if nearest is not None:
            meant.add(nearest)
    return meant


def _surely_teamless(draft: Draft, teamless: list[str]) -> list[str]:
    """Not those that may stand in a part of the text that was cut out."""
    if not draft.damaged("teams") and not draft.damaged("handoff", "names"):
        return teamless
    mentions = Counter(_words(draft.report.source.text))
    mentions_as_label = 0
    if isinstance(draft.root.get("labels"), list):
        mentions_as_label = 1

    def mentioned_elsewhere(intent: str) -> bool:
        return all(mentions[word] > mentions_as_label for word in _words(intent))

    return [intent for intent in teamless if not mentioned_elsewhere(intent)]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _report_teamless(draft: Draft, vocabulary: Vocabulary, intent: str) -> None:
    help = how_to_declare(intent) or "add it to a team, or list it under out_of_scope"
    note = None
    if vocabulary.labels.locate:
        note = Note("listed here", vocabulary.place_of(intent))
    draft.report.add("intent-without-team", draft.key_place("teams"), f"{quote(intent)} is in no team", help, note)
