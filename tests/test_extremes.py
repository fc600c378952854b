"""What the extra row of an interval stands for: in a difference, and for a system that never answers."""

from fractions import Fraction
from math import inf

import pytest
from scipy import stats
from support import SPEC, costs_of

import costspec
from costspec.api.scored import scored_by
from costspec.costs.exact import Point
from costspec.evaluation.handing_off import AgainstHandingOff
from costspec.evaluation.intervals import Estimate
from costspec.evaluation.tally import Unseen

TABLE = "version: 1\nteams: {cards: [lost, fee], cash: [atm, fraud]}\n"
SEVERE = TABLE + "severity: {severe: {pairs: {lost: {atm: 20}}}}\nscenarios: {all: [severe]}\n"
PLAIN = TABLE + "scenarios: {all: []}\n"
FIXED = PLAIN + "fixed: {known: {truth: [lost], answer: [atm], cost: 90}}\n"
AT_4 = Point("all", Fraction(4))

TRUTH = ["lost"] * 60 + ["fee"] * 100 + ["atm"] * 40
BEFORE = ["lost"] * 57 + ["fee"] * 103 + ["atm"] * 40
AFTER = ["lost"] * 60 + ["fee"] * 92 + ["atm"] * 48


def pair_of(a, b, **options):
    return costspec.compare(a, b, **options)._pairs[0]


def against_handing_off(score):
    return AgainstHandingOff(scored_by(score).system, AT_4)


def every_difference(spec):
    costs = costs_of(spec)
    a, b = (costspec.score(costs, TRUTH, said) for said in (BEFORE, AFTER))
    ids = [row // 2 for row in range(200)]
    in_units = [costspec.score(costs, TRUTH, said, id=ids, repeats=True) for said in (BEFORE, AFTER)]
    return [pair_of(a, b), pair_of(a, b, unpaired=True), pair_of(*in_units), against_handing_off(a)]


@pytest.mark.parametrize(
    ("spec", "unseen"), [(SEVERE, Unseen("lost", "atm", 20)), (FIXED, Unseen("lost", "atm", 0, 90))], ids=["×", "fixed"]
)
def test_a_mistake_that_nobody_makes_widens_no_difference_and_is_named(spec, unseen):
    for severe, plain in zip(every_difference(spec), every_difference(PLAIN), strict=True):
        assert severe.difference(AT_4) == plain.difference(AT_4)
        assert severe.surely_cheaper("all") == plain.surely_cheaper("all")
        assert severe.by_group(AT_4) == plain.by_group(AT_4)
        assert (severe.unseen(AT_4), plain.unseen(AT_4)) == (unseen, None)
    alone = [costspec.score(costs_of(each), TRUTH, BEFORE).interval("all", 4)[1] for each in (spec, PLAIN)]
    assert alone[0] > 5 * alone[1]


@pytest.mark.parametrize(
    ("scoring", "comparing"),
    [({}, {}), ({}, {"unpaired": True}), ({"id": [row % 70 for row in range(200)], "repeats": True}, {})],
    ids=["paired", "unpaired", "repeats"],
)
def test_the_other_order_gives_the_mirror_image(scoring, comparing):
    costs = costs_of(SPEC + "handoff: {price: 2}")
    a = costspec.score(costs, TRUTH, BEFORE, **scoring)
    b = costspec.score(costs, TRUTH, [*AFTER[:-2], "lost", "HANDOFF"], price=0.1, **scoring)
    value, low, high = pair_of(a, b, **comparing).difference(AT_4)
    # b makes nine ordinary mistakes and one hand-off, and a three mistakes of severity 5 × 0.2.
    assert low < value == pytest.approx((9 * 4 + 1 - 3 * 4) / 200 + 0.05)
    assert pair_of(b, a, **comparing).difference(AT_4) == (-value, -high, -low)


# Where no message differs, a bound is the ceiling times the extra row's share, which is Beta(3/4, messages).
EXTRA_SHARE = stats.beta.ppf(0.975, 0.75, 200)


@pytest.mark.parametrize(
    ("spec", "first", "ceiling", "leaves_out"),
    [
        (SEVERE, "lost", 4, True),
        (SEVERE, "atm", 80, False),
        (FIXED, "atm", 90, False),
        (SEVERE + "handoff: {costs: {fraud: 7}}", "lost", 7, True),
        (SEVERE + "handoff: {costs: {fraud: 81}}", "lost", 81, False),
    ],
    ids=["an ordinary mistake", "held back", "held back at a fixed cost", "a hand-off", "a hand-off above all"],
)
def test_the_ceiling_of_a_difference(spec, first, ceiling, leaves_out):
    costs = costs_of(spec)
    deciding = {"confidence": [0.1] + [0.9] * 199, "threshold": 0.5}
    right, other = (costspec.score(costs, TRUTH, [said, *TRUTH[1:]], **deciding) for said in ("lost", first))
    for pair in (pair_of(right, other), pair_of(other, right)):
        assert pair.difference(AT_4) == pytest.approx((0, -ceiling * EXTRA_SHARE, ceiling * EXTRA_SHARE), rel=0.05)
        assert (pair.unseen(AT_4) is not None) == leaves_out


def test_an_ordinary_mistake_at_risk_is_a_severe_one():
    right = costspec.score(costs_of(SPEC), TRUTH, TRUTH)
    highest = {each.group: each.difference.high for each in pair_of(right, right).by_group(AT_4)}
    expected = {"(at risk)": (20, 60), "cards": (4, 160), "cash": (4, 40)}
    shares = {group: cost * stats.beta.ppf(0.975, 0.75, rows) for group, (cost, rows) in expected.items()}
    assert highest == pytest.approx(shares, rel=0.1)


def test_answers_that_one_system_alone_gives_could_be_wrong_at_their_truths_severity():
    costs = costs_of(SPEC)

    def scored(*first):
        return costspec.score(costs, TRUTH, [*first, *TRUTH[len(first) : -1], "HANDOFF"])

    assert pair_of(scored("HANDOFF"), scored("lost")).unseen(AT_4) is None
    assert against_handing_off(scored("lost")).unseen(AT_4) is None
    # No message at risk is answered by just one; and then, the two differ in more than their hand-offs.
    assert pair_of(scored("lost"), costspec.score(costs, TRUTH, TRUTH)).unseen(AT_4).severity == 5
    assert pair_of(scored("HANDOFF", "lost"), scored("fee", "HANDOFF", "HANDOFF")).unseen(AT_4).severity == 5


def never_answering(spec=SEVERE, threshold=inf, **options):
    wrong = ["fraud"] * 200
    return costspec.score(costs_of(spec), TRUTH, wrong, confidence=[0.3, 0.6] * 100, threshold=threshold, **options)


@pytest.mark.parametrize("options", [{}, {"id": [row // 3 for row in range(200)], "repeats": True}, {"by": TRUTH}])
@pytest.mark.parametrize("threshold", [inf, "best"])
def test_a_system_that_never_answers_costs_exactly_a_hand_off(threshold, options):
    score = never_answering(threshold=threshold, **options)
    assert score.interval("all", 4) == (1, 1)
    assert {each.interval("all", 4) for each in score.at("all", 4).segments.values()} <= {(1, 1)}
    assert against_handing_off(score).difference(AT_4) == (0, 0, 0)
    assert against_handing_off(score).unseen(AT_4) is None
    assert scored_by(score).system.at(AT_4).tally.unseen(AT_4, Estimate(1, 1, 1)) is None


def test_a_threshold_that_happened_to_answer_nothing_could_still_be_wrong():
    low, high = never_answering(threshold=0.9).interval("all", 4)
    assert (low, high) == pytest.approx((1 - EXTRA_SHARE, 1 + 79 * EXTRA_SHARE), rel=0.03)


def test_handing_everything_off_varies_only_with_the_hand_offs_costs():
    def estimate(spec):
        return scored_by(costspec.score(costs_of(spec), TRUTH, BEFORE)).system.tally.all_handed_off.estimate(AT_4)

    assert estimate(SEVERE) == (1, 1, 1)
    # 40 of the 200 cost 3, and the extra row is one of those or one of the rest.
    low, high = 1 + 2 * stats.beta.ppf(0.025, 40, 160.75), 1 + 2 * stats.beta.ppf(0.975, 40.75, 160)
    assert estimate(SEVERE + "handoff: {costs: {atm: 3}}") == pytest.approx((1.4, low, high), rel=0.003)
    assert estimate(SEVERE + "handoff: {costs: {atm: 3}}\ntraffic: {atm: 0.25}") == (1.5, 1.5, 1.5)
