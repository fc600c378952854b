"""A short run of the simulation in benchmarks/coverage.py. It is seeded, so the bounds allow only for its size."""

from benchmarks.coverage import PAIRS, coverage, gate_failures


def test_intervals_hold_where_textbook_ones_hold_three_times_in_four():
    held = coverage(PAIRS[0], 300, 100)
    assert min(held["costs"] + held["differences"]) >= 0.88


def test_gate_spares_equal_systems_and_catches_a_worse_one():
    assert gate_failures(PAIRS[0], 1000, 60, equal=True) <= 0.05
    assert gate_failures(("banking77", "minilm@0", "naive-bayes@0"), 3080, 5, equal=False) == 1
