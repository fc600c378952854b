"""Small random specs, and predictions for them."""

from fractions import Fraction

from hypothesis import strategies as st

NAMES = ["yes", "007", "a b", "カード", "e?"]
multipliers = st.sampled_from(["0", "0.1", "0.2", "0.5", "1", "2", "3", "5", "15"])
ratios = st.builds(Fraction, st.integers(1, 60), st.sampled_from([1, 2, 3, 10]))


def some(items):
    return st.lists(st.sampled_from(items), min_size=1, unique_by=str)


@st.composite
def specs(draw):
    intents = draw(st.permutations(NAMES))[: draw(st.integers(2, 5))]
    outside = draw(st.sampled_from([[], ["other"], ["other", "agent"]]))
    truths, teams = intents + outside, {}
    for intent in intents:
        teams.setdefault(draw(st.sampled_from("xyz")), []).append(intent)
    by_team = [{"team": team} for team in teams]
    severity = {"at_risk": draw(multipliers), "same_team": draw(multipliers)}
    for name in ("one", "two"):
        sides = {"truth": some(truths + by_team), "answer": some(intents + by_team)}
        severity[name] = draw(st.fixed_dictionaries({"times": multipliers}, optional=sides))
    pairs = {}
    for truth, answer in draw(some([(t, a) for t in truths for a in intents if t != a])):
        pairs.setdefault(truth, {})[answer] = draw(multipliers)
    scalable = list(severity)
    severity["listed"] = {"pairs": pairs}
    return {
        "version": 1,
        "labels": intents,
        "teams": teams,
        "out_of_scope": outside,
        "at_risk": draw(some(truths)),
        "handoff": {"costs": draw(st.dictionaries(st.sampled_from(truths), multipliers, max_size=2))},
        "unknown_prediction": "wrong",
        "severity": severity,
        "scenarios": {
            "s": draw(some(list(severity))),
            "scaled": draw(st.dictionaries(st.sampled_from(scalable), multipliers)),
        },
    }


@st.composite
def runs(draw, systems=1, traffic=True):
    """A spec, truths, confidences with many ties, and each system's predictions."""
    spec = draw(specs())
    names = spec["labels"] + spec["out_of_scope"]
    truths = draw(st.lists(st.sampled_from(names), min_size=1, max_size=25))
    if traffic and len(set(truths)) > 1 and draw(st.booleans()):
        spec["traffic"] = {truths[0]: draw(st.sampled_from(["0.15", "0.7"]))}
    confidences = [draw(st.sampled_from([-2.0, 0.1, 0.3, 0.5, 0.7, 0.99972, 1.00001])) for _ in truths]
    predictions = [
        [draw(st.sampled_from([truth, truth, *names, "HANDOFF", "made up"])) for truth in truths]
        for _ in range(systems)
    ]
    return spec, truths, confidences, *predictions
