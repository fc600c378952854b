"""The names of a spec: its intents, hand-offs and out-of-scope truths, and what to say of any other name."""

from collections.abc import Collection, Iterable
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

MISSING_COMMA = "is a comma missing between the names?"

Item = TypeVar("Item", Scalar, Number)


def distinct(report: Report, items: Iterable[Item] | None) -> list[Item]:
    """The items of a list, each once, reporting the repeats."""
    if items is None:
        return []
    first: dict[Item, Item] = {}
    for item in items:
        if item in first:
            shown = quote(item) if isinstance(item, Scalar) else decimal(item)
            note = Note("first listed here", first[item].place)
            report.add("duplicate-item", item.place, f"{shown} is listed twice", "remove one", note)
        else:
            first[item] = item
    return list(first)


def listed_labels(names: list[Scalar]) -> LabelSet:
    """The label set of names that stand in the spec itself."""
    return LabelSet(names, locate=lambda position: names[position].place)


def how_to_declare(name: str) -> str | None:
    """The help for a well-known fallback or out-of-scope name; None for any other."""
    if is_fallback(name):
        return f"declare it: handoff: {{names: [{DEFAULT_HANDOFF}, {name}]}}"
    if is_out_of_scope(name):
        return f"declare it: out_of_scope: [{name}]"
    return None


class Vocabulary:
    """What each name is. With no label set, the teams' members stand in for one.

    `handoff_names`, `out_of_scope` and `intents` are dicts used as sets that keep their order.
    """

    def __init__(self, draft: Draft, document: Document, labels: LabelSet | None) -> None:
        self._draft = draft
        self._report = draft.report
        self.handoff_names = self._read_handoff_names(document)
        self.out_of_scope = dict.fromkeys(map(str, distinct(self._report, document.out_of_scope)))
        # Where the list of names is itself in doubt, no name is called unknown.
        self.complete = not _names_in_doubt(draft, document, labels)
        self.labels = labels or _members_as_labels(document)
        self._positions = self._distinct_labels()
        self.intents = dict.fromkeys(
            name for name in self._positions if name not in self.handoff_names and name not in self.out_of_scope
        )
        # Each team's intents, which `teams.fill_teams` puts in.
        self.teams: dict[str, list[str]] = {str(team): [] for team in document.teams or {}}

    def _read_handoff_names(self, document: Document) -> dict[str, None]:
        if document.handoff is None or not document.handoff.names:
            return {DEFAULT_HANDOFF: None}
        return dict.fromkeys(map(str, distinct(self._report, document.handoff.names)))

    def _distinct_labels(self) -> dict[str, int]:
        """Each label's first position. Repeats are reported, unless the set is too large anyway."""
        names = self.labels.names
        positions: dict[str, int] = {}
        for position, name in enumerate(names[: MAX_LABELS + 1]):
            first = positions.setdefault(str(name), position)
            if first != position and len(names) <= MAX_LABELS:
                note = Note("first listed here", self._place_at(first))
                message = f"the label {quote(name)} is listed twice"
                self._report.add("duplicate-label", self._place_at(position), message, "remove one", note)
        return positions

    @property
    def _label_set_place(self) -> Place:
        if "labels" in self._draft.root:
            return self._draft.key_place("labels")
        return self._draft.key_place("teams")

    def _place_at(self, position: int) -> Place:
        if self.labels.locate is None:
            return self._label_set_place
        return self.labels.locate(position)

    def place_of(self, label: str) -> Place:
        """Where a label is first listed, as exactly as its source can say."""
        return self._place_at(self._positions[label])

    def report_too_many(self) -> bool:
        """Report more labels or truths than the limit, and return whether there are."""
        truths = len(self.intents) + len(self.out_of_scope)
        if max(len(self.labels.names), truths) <= MAX_LABELS:
            return False
        report_too_many_labels(self._report, self._label_set_place)
        return True

    def require_an_intent(self) -> None:
        """Report a label set that holds none. No name is called unknown after that."""
        if self.complete and not self.intents:
            help = "list at least one name that is neither a hand-off nor out of scope"
            self._report.add("no-intents", self._label_set_place, "the label set holds no intent", help)
            self.complete = False

    def warn_of_undeclared(self, already_reported: Collection[str]) -> None:
        """Warn of each intent that is named like a fallback or like an out-of-scope label."""
        if self._draft.damaged("handoff", "names") or self._draft.damaged("out_of_scope"):
            return
        for name in self.intents:
            help = how_to_declare(name)
            if help and name not in already_reported:
                message = f"{quote(name)} counts as an intent, so predicting it is an answer, not a hand-off"
                self._report.add("undeclared-fallback", self.place_of(name), message, help)

    def run_together(self, name: str) -> list[str]:
        """The intents that a name consists of, where it is several with no commas between them."""
        words = name.split()
        if len(words) > 1 and all(word in self.intents for word in words):
            return words
        return []

    @cached_property
    def _speller(self) -> Speller:
        return Speller([*self.intents, *self.out_of_scope])

    def report_unknown(self, name: Scalar, meant: str | None = None) -> None:
        """Report a name that is no truth, unless the list of names is in doubt. `meant` is the caller's guess."""
        if self.complete:
            help = self._help_for_unknown(name, meant)
            self._report.add("unknown-intent", name.place, f"no intent is named {quote(name)}", help)

    def _help_for_unknown(self, name: str, meant: str | None) -> str:
        if name in self.handoff_names:
            return "it means a hand-off; if messages are labelled with it, list it under out_of_scope too"
        if self.run_together(name):
            return MISSING_COMMA
        if name in self.teams and not meant:
            return f"that is a team: name its intents; a rule's side may also hold {{team: {name[:60]}}}"
        if name == "*":
            return "there is no wildcard; a side that is left out matches everything"
        if not meant:
            meant = self._speller.nearest(name)
        if meant:
            return f"did you mean {quote(meant)}?"
        return "add it to the label set, or remove it here"

    def is_truth(self, name: Scalar) -> bool:
        """Whether the name is a row of the matrix. Reports it if not."""
        if name in self.intents or name in self.out_of_scope:
            return True
        self.report_unknown(name)
        return False

    def is_answer(self, name: Scalar) -> bool:
        """Whether the name is an intent. Reports it if not."""
        if name in self.handoff_names or name in self.out_of_scope:
            message = f"predicting {quote(name)} is a hand-off, and rules touch only wrong answers"
            self._report.add("handoff-as-answer", name.place, message, "set its cost under handoff.costs")
            return False
        return self.is_truth(name)


def _names_in_doubt(draft: Draft, document: Document, labels: LabelSet | None) -> bool:
    if draft.damaged("labels") or draft.damaged("out_of_scope"):
        return True
    if labels is None:
        return not document.teams or draft.damaged("teams")
    return False


def _members_as_labels(document: Document) -> LabelSet:
    names: list[Scalar] = []
    if document.teams:
        for members in document.teams.values():
            names.extend(members)
    return listed_labels(list(dict.fromkeys(names)))
