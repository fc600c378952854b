"""Text to a draft: a document of the right shape, with its faults reported and cut out.

Cutting a fault out lets the checks of names run on the rest, so one run reports everything.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from pydantic import ValidationError

from costspec.language import model
from costspec.language.diagnostics import Place, Report, Source
from costspec.language.limits import MAX_BYTES
from costspec.language.names import Speller
from costspec.language.nodes import Entries, Hole, Items, Node, Path, Scalar
from costspec.language.scalars import Fault, Number
from costspec.language.tree import read_tree, rejoin
from costspec.language.words import listing, quote, quoted

_SECTIONS: dict[str, type[model.Section]] = {
    "handoff": model.Handoff,
    "gate": model.Gate,
    "checks": model.Checks,
    "severity": model.Severity,
}
_OTHER_WORDS = {"intents": "labels", "classes": "labels", "rules": "severity", "multiplier": "times"}
_BUILT_IN = list(model.Severity.model_fields)
_TREATMENTS = ["error", "wrong", "handoff"]
_NUMBER_FAULTS = {"bad-number", "decimal-comma", "out-of-range"}


@dataclass
class Draft:
    report: Report
    root: Entries
    document: model.Document | None = None
    _damaged: set[Path] = field(default_factory=set)
    _around_damage: set[Path] = field(default_factory=set)

    def damage(self, *path: str | int) -> None:
        self._damaged.add(path)
        self._around_damage.update(path[:end] for end in range(len(path)))

    def damaged(self, *path: str | int) -> bool:
        """Whether something at, under or above this path was cut out or guessed."""
        return path in self._around_damage or any(path[:end] in self._damaged for end in range(len(path) + 1))

    def key_place(self, *path: str) -> Place:
        """Where the last key of the path that exists was written."""
        node: Node = self.root
        place = self.root.place
        for key in path:
            if not isinstance(node, Entries) or key not in node:
                break
            place, node = node.key_places[key], node[key]
        return place


def too_large(file: str) -> Report:
    report = Report(Source(file, ""))
    message = f"the spec is larger than {MAX_BYTES // 10**6} MB"
    report.add("too-large", Place(report.source), message, "is this the right file? Labels can go in another")
    return report


def parse(text: str, file: str = "cost.yaml") -> Draft:
    report = Report(Source(file, text.removeprefix("\ufeff")))
    nothing = Entries(Place(report.source))
    if len(text.encode(errors="replace")) > MAX_BYTES:
        return Draft(too_large(file), nothing)
    root, dropped = read_tree(report)
    if not isinstance(root, Entries):
        if isinstance(root, Scalar | Items):
            help = 'start with "version: 1", then "labels:" or "teams:"'
            report.add("wrong-type", root.place, "a spec is a mapping of keys to values", help)
        return Draft(report, nothing)
    version = root.get("version")
    if isinstance(version, Scalar) and not version.omitted and version != "1":
        report = Report(report.source)
        help = "this release reads version 1: write that, or upgrade costspec"
        report.add("unknown-version", version.place, f"unknown version {quote(version)}", help)
        return Draft(report, nothing)
    draft = Draft(report, root)
    for path in dropped:
        draft.damage(*path)
    _rejoin_ratios(root)
    while draft.document is None:
        try:
            draft.document = model.Document.model_validate(root)
        except ValidationError as error:
            _mend(draft, [_Problem(root, detail) for detail in error.errors(include_url=False)])
    return draft


def _rejoin_ratios(root: Entries) -> None:
    """`r: [0,5]` can only be a decimal comma, since r is never 0."""
    for section in (root, root.get("gate")):
        ratios = section.get("r") if isinstance(section, Entries) else None
        if isinstance(ratios, Items):
            for index in reversed(range(len(ratios) - 1)):
                if ratios[index] == "0" and (number := rejoin(*ratios[index : index + 2])):
                    ratios[index : index + 2] = [number]


class _Problem:
    """One of pydantic's errors, traced back to its node."""

    def __init__(self, root: Entries, detail: Any) -> None:
        self.kind: str = detail["type"]
        self.fault: Fault | None = detail.get("ctx", {}).get("error")
        self.key = str(detail["loc"][-1])
        self.path: Path = ()
        self.parent: Any = None
        self.node: Node = root
        for step in detail["loc"]:  # steps that name a union's branch are no key, and are passed over
            node: Any = self.node
            if step in node if isinstance(node, Entries) else isinstance(step, int):
                self.parent, self.node, self.path = node, node[step], (*self.path, step)

    @property
    def subject(self) -> str:
        key = quote(next(step for step in reversed(self.path) if isinstance(step, str)))
        return f"an item of {key}" if isinstance(self.path[-1], int) else key

    @property
    def key_place(self) -> Place:
        place: Place = self.node.place
        return self.parent.key_places[str(self.path[-1])] if isinstance(self.parent, Entries) else place


def _mend(draft: Draft, problems: list[_Problem]) -> None:
    # A misspelt key also looks like a missing one, so the keys are put right first.
    unknown_keys = [problem for problem in problems if _is_unknown_key(problem)]
    for problem in unknown_keys:
        _mend_key(draft, problem)
    if unknown_keys:
        return
    for problem in reversed(problems):  # last first, so that list positions hold
        if problem.kind == "missing":
            _mend_missing(draft, problem)
        else:
            _mend_value(draft, problem)


def _is_unknown_key(problem: _Problem) -> bool:
    if problem.kind == "model_type" and problem.path[:-1] == ("severity",):
        return isinstance(problem.node, Scalar) and not problem.node.omitted
    return problem.kind == "extra_forbidden"


def _keys_beside(path: Path) -> list[str]:
    if len(path) == 1:
        return list(model.Document.model_fields)
    if len(path) == 2:
        return list(_SECTIONS[str(path[0])].model_fields)
    return ["truth", "answer", "times", "pairs"] if len(path) == 3 else ["team"]


def _mend_key(draft: Draft, problem: _Problem) -> None:
    path, entries, place = problem.path, problem.parent, problem.key_place
    key, known = str(path[-1]), _keys_beside(problem.path)
    meant = _OTHER_WORDS[key] if _OTHER_WORDS.get(key) in known else Speller(known).nearest(key)
    homes = [name for name, section in _SECTIONS.items() if key in section.model_fields]
    code, message = "unknown-key", f"unknown key {quote(key)}"
    help = f"did you mean {quote(meant)}?" if meant else f"the keys here are {listing(known, 20)}"
    if path[:-1] == ("severity",):
        code, message = "unknown-rule", f"no built-in rule is named {quote(key)}"
        if not meant:
            help = f"the built-in rules are {listing(_BUILT_IN)}; write your own as {{truth: [...], times: 2}}"
    elif key in known:
        message, help = f"a rule with pairs takes no {quote(key)}", "make two rules of it"
    elif len(path) == 1 and homes:
        meant, help = None, f"indent it under {quote(homes[0])}"
        draft.damage(homes[0], key)
    value = entries.pop(key)
    if not isinstance(value, Hole):
        draft.report.add(code, place, message, help)
    renamed = meant and meant not in entries and meant != key
    if meant and renamed:
        entries.put(Scalar.at(meant, place), value)
    if not renamed or code == "unknown-rule":
        draft.damage(*path)


def _mend_missing(draft: Draft, problem: _Problem) -> None:
    key, entries = problem.key, problem.node
    assert isinstance(entries, Entries)
    if key == "version":
        if not draft.damaged(key):
            draft.report.add("missing-key", entries.place, "the spec has no version", 'add "version: 1"')
    elif not draft.damaged(*problem.path):
        help = 'add its multiplier, as in "times: 3"' if key == "times" else "write {team: NAME}"
        draft.report.add("missing-key", problem.key_place, f"{problem.subject} has no {quote(key)}", help)
    draft.damage(*problem.path, key)
    if key == "team":
        problem.parent[problem.path[-1]] = Hole(entries.place)
    else:
        entries.put(Scalar.at(key, entries.place), Scalar.at("1", entries.place))


def _mend_value(draft: Draft, problem: _Problem) -> None:
    node, step = problem.node, problem.path[-1]
    emptied = problem.kind == "too_short" and draft.damaged(*problem.path)
    fault = None if isinstance(node, Hole) or emptied else _describe(problem)
    if fault:
        omitted = isinstance(node, Scalar) and node.omitted
        draft.report.add(fault.code, problem.key_place if omitted else node.place, fault.message, fault.help)
    draft.damage(*problem.path)
    if fault and fault.code in _NUMBER_FAULTS and isinstance(step, str):
        problem.parent[step] = Scalar.at("1", node.place)  # keeps the names around it under check
    else:
        del problem.parent[step]


def _describe(problem: _Problem) -> Fault:
    node, subject, fault = problem.node, problem.subject, problem.fault
    if isinstance(node, Scalar) and node.omitted:
        help = "write [] for a scenario with no rules" if problem.path[:-1] == ("scenarios",) else None
        return Fault("empty-value", f"{subject} has no value", help or "give it a value, or remove it")
    if problem.kind == "too_short":
        side = len(problem.path) == 3 and problem.path[-1] in ("truth", "answer")
        help = "name something, or leave the side out to match everything" if side else "fill it or remove it"
        return Fault("empty-value", f"{subject} is empty", help)
    found = quote(node) if isinstance(node, Scalar) else "a list" if isinstance(node, Items) else "a mapping"
    if problem.kind == "literal_error":
        return Fault("bad-choice", f"{subject} cannot be {found}", f"use {quoted(_TREATMENTS, last='or')}")
    if fault and fault.code != "wrong-type":
        return fault
    if fault:
        expected, help = fault.message, fault.help
    elif problem.kind == "list_type":
        expected, help = "a list", f"write [{node[:60] if isinstance(node, Scalar) else 'a, b'}]"
    else:
        expected, help = "a mapping", 'write "key: value" entries, with a space after the colon'
    return Fault("wrong-type", f"{subject} must be {expected}, not {found}", help)


def plain(number: Number) -> Fraction:
    """The number without its place, so that a `Spec` does not hold on to the source."""
    return Fraction(number.numerator, number.denominator)
