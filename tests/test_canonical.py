"""The canonical form holds all of a spec, and version 1's never moves."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from strategies import specs
from support import ROOT, costs_of, refusal, run, write

from costspec.costs import canonical
from costspec.costs.diff import differences
from costspec.language import model
from costspec.language.spec import Spec

# Fingerprints as the first release computed them. Never edit this file.
RELEASED = json.loads((ROOT / "tests/stored/fingerprints-v1.json").read_text("utf-8"))
EVERY_KEY = yaml.safe_load(RELEASED["every key"]["spec"])

# For each key of the language, a value that gives EVERY_KEY another meaning.
OTHER_VALUES = {
    "teams": {"cards": ["lost", "カード 💳"], "cash": ["atm", "fee"]},
    "at_risk": ["lost"],
    "out_of_scope": ["oos", "agent", "spam"],
    "handoff.names": ["fallback"],
    "handoff.costs": {"atm": 2},
    "handoff.price": 5,
    "handoff.currency": "USD",
    "unknown_prediction": "handoff",
    "empty_prediction": "wrong",
    "severity.at_risk": 6,
    "severity.same_team": 0.3,
    "severity.into_cards.truth": ["oos"],
    "severity.into_cards.answer": ["fee"],
    "severity.into_cards.times": 4,
    "severity.legal.pairs": {"lost": {"fee": 3}},
    "scenarios": {"usual": []},
    "r": [20],
    "traffic": {"oos": 0.25},
    "aliases": {"stolen": "lost"},
    "retired": ["cheque"],
    "answers.json": "intent",
    "answers.pattern": "Intent: (.+)",
    "answers.loose": True,
    "answers.refusals": ["Sorry*"],
    "fixed": {"known": {"answer": ["fee"], "cost": 7}},
    "gate.protect": ["lost"],
    "gate.scenarios": ["harsh"],
    "gate.r": [5],
    "gate.margin": 0,
    "checks.test_per_intent": 9,
    "checks.validation_per_intent": 9,
    "checks.at_risk_in_test": 9,
    "checks.out_of_scope_in_test": 9,
}
# The labels must fit the teams, so they have a test of their own.
WITHOUT_ANOTHER_VALUE = {"version", "name", "description", "labels"}


def keys_of_the_language():
    sections = {
        "": model.Document,
        "handoff.": model.Handoff,
        "answers.": model.AnswersSection,
        "gate.": model.GateSection,
        "checks.": model.Checks,
        "severity.": model.Severity,
        "severity.into_cards.": model.SidesRule,
        "severity.legal.": model.PairsRule,
    }
    keys = [
        prefix + (field.alias or key)
        for prefix, section in sections.items()
        for key, field in section.model_fields.items()
    ]
    return [key for key in keys if f"{key}." not in sections and key not in WITHOUT_ANOTHER_VALUE]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_fingerprint_never_changes(name):
    assert costs_of(RELEASED[name]["spec"]).fingerprint == RELEASED[name]["fingerprint"]


@pytest.mark.parametrize("key", keys_of_the_language())
def test_every_key_reaches_the_fingerprint_the_diff_and_stored_files(key):
    assert key in OTHER_VALUES, "follow the recipe for a new key in docs/code.md"
    edited = section = copy.deepcopy(EVERY_KEY)
    *path, last = key.split(".")
    for step in path:
        section = section.setdefault(step, {})
    section[last] = OTHER_VALUES[key]
    before, after = (costs_of(json.dumps(spec, ensure_ascii=False)) for spec in (EVERY_KEY, edited))
    assert before.fingerprint != after.fingerprint, "the key is accepted but ignored; see docs/code.md"
    assert differences(before.spec, after.spec)
    assert not differences(canonical.spec_of(canonical.content_of(after.spec)), after.spec)


def test_the_labels_reach_the_fingerprint():
    assert len({costs_of({"version": 1, "labels": ["a", last]}).fingerprint for last in "bc"}) == 2


@given(specs())
def test_stored_content_gives_the_same_matrix(spec):
    costs = costs_of(spec)
    stored = type(costs)(canonical.spec_of(json.loads(json.dumps(canonical.content_of(costs.spec)))))
    for scenario in costs.scenarios:
        assert (
            stored.matrix(scenario, 3, classes=costs.truths) == costs.matrix(scenario, 3, classes=costs.truths)
        ).all()


def test_an_added_field_must_be_listed_and_enters_only_where_it_is_used(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Grown(Spec):
        colours: tuple | None = None

    costs = costs_of(RELEASED["every key"]["spec"])
    old = {name: getattr(costs.spec, name) for name in canonical.RELEASED}
    with pytest.raises(NotImplementedError, match="colours"):
        canonical.content_of(Grown(**old))
    monkeypatch.setitem(canonical.ADDED, "colours", canonical.NAMES)
    assert canonical.fingerprint_of(canonical.content_of(Grown(**old))) == RELEASED["every key"]["fingerprint"]
    assert differences(Grown(**old), Grown(**old, colours=("red",))) == ['colours: not set is now ["red"]']


@pytest.mark.parametrize("where", [lambda table: table, lambda table: table["gate"]])
def test_a_table_from_a_later_release_is_neither_called_edited_nor_read_in_part(where):
    run("lock", "cost.yaml")
    lock = json.loads(Path("cost.lock").read_text())
    where(lock["table"])["colours"] = ["red"]
    write("cost.lock", lock)
    assert "was edited" in refusal("score", "cost.yaml", "p.csv")
    write("cost.lock", lock | {"fingerprint": canonical.fingerprint_of(lock["table"])})
    assert "upgrade costspec" in refusal("score", "cost.yaml", "p.csv")
