"""The names of a spec: its intents, teams, hand-offs and out-of-scope truths, checked both ways."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from costspec.language.diagnostics import Note, Place, Report
from costspec.language.draft import Draft
from costspec.language.labels import LabelSet
from costspec.language.limits import MAX_LABELS
from costspec.language.model import Document
from costspec.language.names import DEFAULT_HANDOFF, Speller, is_fallback, is_out_of_scope
from costspec.language.nodes import Scalar
from costspec.language.scalars import Number
from costspec.language.tree import report_too_many_labels
from costspec.language.words import decimal, quote

_COMMA = "is a comma missing between the names?"

Item = TypeVar("Item", Scalar, Number)


def distinct(report: Report, items: Iterable[Item] | None) -> list[Item]:
    """The items of a list, each once, reporting the repeats."""
    first: dict[Item, Item] = {}
    for item in items or ():
        if item in first:
            shown = quote(item) if isinstance(item, Scalar) else decimal(item)
            note = Note("first listed here", first[item].place)
            report.add("duplicate-item", item.place, f"{shown} is listed twice", "remove one", note)
        first.setdefault(item, item)
    return list(first)


class Vocabulary:
    def __init__(self, draft: Draft, document: Document, labels: LabelSet | None) -> None:
        self._draft, self._report = draft, draft.report
        handoff_names = distinct(self._report, document.handoff.names if document.handoff else None)
        self.handoff_names = dict.fromkeys([str(name) for name in handoff_names] or [DEFAULT_HANDOFF])
        self.out_of_scope = dict.fromkeys(map(str, distinct(self._report, document.out_of_scope)))
        teams = document.teams or {}
        # Where the list of names is itself in doubt, no name is called unknown.
        self.complete = not draft.damaged("out_of_scope")
        if labels is None:
            members = list(dict.fromkeys(member for members in teams.values() for member in members))
            labels = LabelSet(members, locate=lambda position: members[position].place)
            self.complete &= bool(teams) and not draft.damaged("teams")
        self.complete &= not draft.damaged("labels")
        self._labels = labels
        self._positions = self._distinct_labels()
        self.intents = dict.fromkeys(
            name for name in self._positions if name not in self.handoff_names and name not in self.out_of_scope
        )
        self.too_many = max(len(labels.names), len(self.intents) + len(self.out_of_scope)) > MAX_LABELS
        self.teams: dict[str, list[str]] = {str(team): [] for team in teams}
        if self.too_many:
            report_too_many_labels(self._report, self._label_set_place)
            return
        if self.complete and not self.intents:
            help = "list at least one name that is neither a hand-off nor out of scope"
            self._report.add("no-intents", self._label_set_place, "the label set holds no intent", help)
            self.complete = False
        self._check_undeclared(self._fill_teams(teams) if teams else set())

    @property
    def _label_set_place(self) -> Place:
        return self._draft.key_place("labels" if "labels" in self._draft.root else "teams")

    def _place_of(self, position: int) -> Place:
        return self._labels.locate(position) if self._labels.locate else self._label_set_place

    def _distinct_labels(self) -> dict[str, int]:
        positions: dict[str, int] = {}
        for position, name in enumerate(self._labels.names[: MAX_LABELS + 1]):
            first = positions.setdefault(str(name), position)
            if first != position and len(self._labels.names) <= MAX_LABELS:
                note = Note("first listed here", self._place_of(first))
                message = f"the label {quote(name)} is listed twice"
                self._report.add("duplicate-label", self._place_of(position), message, "remove one", note)
        return positions

    def _fill_teams(self, teams: dict[Scalar, list[Scalar]]) -> set[str]:
        """Sort the intents into their teams, and return those reported as having none."""
        placed: dict[str, tuple[str, Scalar]] = {}
        strangers: list[Scalar] = []
        for team, members in teams.items():
            for name in distinct(self._report, members):
                if name in self.handoff_names or name in self.out_of_scope:
                    self._report_not_an_intent(name)
                elif name in placed:
                    other, first = placed[name]
                    message = f"{quote(name)} is in two teams, {quote(other)} and {quote(team)}"
                    note = Note("first listed here", first.place)
                    self._report.add("intent-in-two-teams", name.place, message, "keep it in one", note)
                elif name in self.intents:
                    placed[name] = (team, name)
                    self.teams[team].append(str(name))
                else:
                    strangers.append(name)
        left_out = dict.fromkeys(name for name in self.intents if name not in placed)
        unknown = set(strangers)
        for label in left_out:
            if self.complete and " " in label and unknown.issuperset(label.split()):
                place = self._place_of(self._positions[label])
                self._report.add("intent-without-team", place, f"{quote(label)} is in no team", _COMMA)
                self.complete = False
        speller = Speller(list(left_out))
        for name in strangers:
            # A misspelling also leaves its intent without a team: one mistake, one diagnostic.
            meant = self._run_together(name) or [speller.nearest(name, claim=True) or ""]
            self._report_unknown(name, meant[0] if len(meant) == 1 else None)
            for intent in meant:
                left_out.pop(intent, None)
        if not self.complete:
            return set()
        for intent in self._surely_left_out(list(left_out)):
            self._report_without_team(intent)
        if left_out or strangers:
            self._draft.damage("teams", "")
        return set(left_out)

    def _report_without_team(self, name: str) -> None:
        help = _how_to_declare(name) or "add it to a team, or list it under out_of_scope"
        note = Note("listed here", self._place_of(self._positions[name])) if self._labels.locate else None
        self._report.add(
            "intent-without-team", self._draft.key_place("teams"), f"{quote(name)} is in no team", help, note
        )

    def _surely_left_out(self, names: list[str]) -> list[str]:
        """Not those that may stand in a part of the text that was cut out."""
        if not self._draft.damaged("teams") and not self._draft.damaged("handoff", "names"):
            return names
        words = Counter(re.findall(r"\w+", self._report.source.text))
        listed_inline = isinstance(self._draft.root.get("labels"), list)
        return [name for name in names if any(words[word] <= listed_inline for word in re.findall(r"\w+", name))]

    def _report_not_an_intent(self, name: Scalar) -> None:
        if name in self.out_of_scope:
            code, message = "out-of-scope-in-team", f"{quote(name)} is out of scope, so it has no team"
        else:
            code, message = "handoff-in-team", f"{quote(name)} means a hand-off, so it has no team"
        self._report.add(code, name.place, message, "remove it from the team")

    def _check_undeclared(self, reported: set[str]) -> None:
        if self._draft.damaged("handoff", "names") or self._draft.damaged("out_of_scope"):
            return
        for name in self.intents:
            if (help := _how_to_declare(name)) and name not in reported:
                message = f"{quote(name)} counts as an intent, so predicting it is an answer, not a hand-off"
                self._report.add("undeclared-fallback", self._place_of(self._positions[name]), message, help)

    def _run_together(self, name: str) -> list[str]:
        words = name.split()
        return words if len(words) > 1 and all(word in self.intents for word in words) else []

    @cached_property
    def _speller(self) -> Speller:
        return Speller([*self.intents, *self.out_of_scope])

    def _report_unknown(self, name: Scalar, meant: str | None = None) -> None:
        if not self.complete:
            return
        if name in self.handoff_names:
            help = "it means a hand-off; if messages are labelled with it, list it under out_of_scope too"
        elif self._run_together(name):
            help = _COMMA
        elif name in self.teams and not meant:
            help = f"that is a team: name its intents; a rule's side may also hold {{team: {name[:60]}}}"
        elif name == "*":
            help = "there is no wildcard; a side that is left out matches everything"
        elif meant := meant or self._speller.nearest(name):
            help = f"did you mean {quote(meant)}?"
        else:
            help = "add it to the label set, or remove it here"
        self._report.add("unknown-intent", name.place, f"no intent is named {quote(name)}", help)

    def is_truth(self, name: Scalar) -> bool:
        """Whether the name is a row of the matrix. Reports it if not."""
        if name in self.intents or name in self.out_of_scope:
            return True
        self._report_unknown(name)
        return False

    def is_answer(self, name: Scalar) -> bool:
        """Whether the name is an intent. Reports it if not."""
        if name in self.handoff_names or name in self.out_of_scope:
            message = f"predicting {quote(name)} is a hand-off, and rules touch only wrong answers"
            self._report.add("handoff-as-answer", name.place, message, "set its cost under handoff.costs")
            return False
        return self.is_truth(name)


def _how_to_declare(name: str) -> str | None:
    if is_fallback(name):
        return f"declare it: handoff: {{names: [{DEFAULT_HANDOFF}, {name}]}}"
    return f"declare it: out_of_scope: [{name}]" if is_out_of_scope(name) else None
