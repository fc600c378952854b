"""What `init` makes of the names: their spellings, and those that suggest that no intent fits."""

import re
from pathlib import Path

import pytest
from support import flat, outcome, run, run_json, write

import costspec
from costspec.language.names import suggests_no_intent


def started(*sources):
    said = flat(run("init", *sources, "-o", "new.yaml").stderr)
    run("validate", "new.yaml", "--strict")
    return costspec.load("new.yaml").spec, said


def test_whole_floats_join_their_integers():
    write("q.csv", "truth,prediction\n1,1.0\n2.0,2\n1.10,1.1\n1.1,1.1\n")
    spec, said = started("q.csv")
    assert sorted(spec.intents) == ["1", "1.1", "1.10", "2"]
    assert '"2.0" as "2"' in said
    assert outcome(run_json("score", "new.yaml", "q.csv")["systems"][0]) == (3, 1, 0)


def test_across_sources_a_lists_spelling_wins_unless_scoring_could_not_match_it():
    write("q.csv", "truth,prediction\nPAY,pay\n3,3\nPay,hi\nhi,hi\n")
    spec, _ = started("q.csv", write("t.json", {"x": ["pay", "3.0"], "y": ["Hi "]}))
    assert spec.teams == {"x": ("pay", "3"), "y": ("Hi",)}
    assert outcome(run_json("score", "new.yaml", "q.csv")["systems"][0]) == (3, 1, 0)


def test_spellings_in_messages_are_one_label():
    spec, said = started(write("q.csv", "text,label\nx,Pay\ny,pay\nz,hi\n"))
    assert spec.intents == ("Pay", "hi")
    assert 'Read "pay" as "Pay"' in said


def test_names_that_one_list_holds_stay_apart():
    spec, said = started(write("l.txt", "US\nus\n"), write("q.csv", "text,label\nx,us\ny,US\n"))
    assert spec.intents == ("US", "us")
    assert 'Kept apart, since one list holds them all: "US" and "us"' in said


@pytest.mark.parametrize(
    "name",
    ["none", "NONE", "Fallback", "fall-back", "no_intent", "No Intent", "noIntentFound", "Out of scope", "other"],
)
def test_names_that_suggest_no_intent(name):
    assert suggests_no_intent(name)


@pytest.mark.parametrize("name", ["no", "nonetheless", "other_card", "unknown_charge", "no_signal", "label", "?"])
def test_names_that_do_not(name):
    assert not suggests_no_intent(name)


@pytest.mark.parametrize("advice", [r"out_of_scope: \[.*?\]", r"handoff: \{.*?\}"])
def test_such_names_stay_intents_and_the_advice_works(advice):
    spec, said = started(write("l.txt", "pay\nno intent\nNone\nfallback\n"))
    assert spec.intents == ("pay", "no intent", "None", "fallback")
    assert '"no intent", "None" and "fallback" may mean that no intent fits' in said
    write("new.yaml", Path("new.yaml").read_text() + re.search(advice, said)[0])
    run("validate", "new.yaml", "--strict")
    assert costspec.load("new.yaml").spec.intents == ("pay", "None", "fallback")
