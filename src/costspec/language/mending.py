"""Puts pydantic's errors in the user's words, and cuts each fault out so that checking can go on."""

from typing import Any

from pydantic import ValidationError

from costspec.language import model
from costspec.language.diagnostics import Place
from costspec.language.draft import Draft
from costspec.language.names import Speller
from costspec.language.nodes import Entries, Hole, Items, Node, Path, Scalar
from costspec.language.scalars import Fault
from costspec.language.words import listing, quote, quoted

_SECTIONS: dict[str, type[model.Section]] = {
    "handoff": model.Handoff,
    "gate": model.GateSection,
    "checks": model.Checks,
    "severity": model.Severity,
}
_OTHER_WORDS = {"intents": "labels", "classes": "labels", "rules": "severity", "multiplier": "times"}
_MAPPINGS = {
    "handoff": 'write, say, "handoff: {price: 4.50}"',
    "costs": 'write a cost per truth, as in "costs: {refund: 2}"; money goes under price',
    "traffic": 'write a share per truth, as in "traffic: {oos: 0.15}"',
    "scenarios": 'name each one, as in "scenarios: {uniform: [], risky: [at_risk]}"',
    "teams": 'name each one, as in "teams: {cards: [a, b]}"',
}
BUILT_IN = list(model.Severity.model_fields)
_TREATMENTS = ["error", "wrong", "handoff"]
_NUMBER_FAULTS = {"bad-number", "decimal-comma", "out-of-range"}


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


def mend(draft: Draft, error: ValidationError) -> None:
    problems = [_Problem(draft.root, detail) for detail in error.errors(include_url=False)]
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
            help = f"the built-in rules are {listing(BUILT_IN)}; write your own as {{truth: [...], times: 2}}"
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
        one = (
            node[:60]
            if isinstance(node, Scalar)
            else "{team: NAME}"
            if isinstance(node, Entries) and "team" in node
            else "a, b"
        )
        expected, help = "a list", f"write [{one}]"
    else:
        expected, help = (
            "a mapping",
            _MAPPINGS.get(str(problem.path[-1]), 'write "key: value" entries, with a space after the colon'),
        )
    return Fault("wrong-type", f"{subject} must be {expected}, not {found}", help)
