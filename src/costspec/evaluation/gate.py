"""The test that CI runs: is a later system surely costlier than the first?"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Literal, NamedTuple

from costspec.costs.compiled import Costs
from costspec.costs.exact import Point, Real, to_float
from costspec.errors import InputError
from costspec.evaluation.intervals import Estimate
from costspec.evaluation.pair import Pair
from costspec.evaluation.selection import Ratios, Scenarios, scenario_names, sorted_ratios
from costspec.keywords import keyword
from costspec.language.spec import GateSettings

Verdict = Literal["pass", "fail", "cannot-tell"]

FALSE_ALARMS = 0.05


class GateTest(NamedTuple):
    """One later system against the first, in one scenario and at one r."""

    system: str
    scenario: str
    r: Fraction
    difference: Estimate
    verdict: Verdict


@dataclass(frozen=True)
class GateFindings:
    """Every test of a gate."""

    baseline: str
    margin: Fraction
    tests: Sequence[GateTest]

    @property
    def verdict(self) -> Verdict:
        """The worst among the tests."""
        verdicts = {test.verdict for test in self.tests}
        if "fail" in verdicts:
            return "fail"
        if "cannot-tell" in verdicts:
            return "cannot-tell"
        return "pass"

    @property
    def where(self) -> list[GateTest]:
        """The tests that kept it from passing."""
        verdict = self.verdict
        if verdict == "pass":
            return []
        return [test for test in self.tests if test.verdict == verdict]


def gate_settings(costs: Costs, scenarios: Scenarios, r: Ratios, margin: Real | None) -> GateSettings:
    """The spec's gate, with what the arguments replace."""
    written = costs.spec.gate
    settings = GateSettings(
        scenarios=scenario_names(costs, scenarios) or written.scenarios,
        r=sorted_ratios(r, costs.amounts.read) or written.r,
        margin=written.margin if margin is None else costs.amounts.read(margin, "the margin"),
    )
    if not settings.r:
        raise InputError(
            "the gate needs r: over a wide range, every change of threshold loses somewhere. "
            f'Add "gate: {{r: [5, 10]}}" to the spec, or give {keyword("r")}'
        )
    return settings


def gate_overrides(costs: Costs, settings: GateSettings) -> list[str]:
    """The keywords of the arguments that leave out some of what the spec's gate demands, or change its margin."""
    written = costs.spec.gate
    overrides = []
    # A spec without a gate has every scenario there, and no r.
    demands_scenarios = bool(written.r) or set(written.scenarios) != set(costs.scenarios)
    if demands_scenarios and not set(written.scenarios) <= set(settings.scenarios):
        overrides.append("scenarios")
    if written.r and (settings.r[0] > written.r[0] or settings.r[-1] < written.r[-1]):
        overrides.append("r")
    if settings.margin != written.margin:
        overrides.append("margin")
    return overrides


def run_gate(pairs: Sequence[Pair], settings: GateSettings) -> GateFindings:
    """Each pair is the first system and a later one. A difference is a line, so it is highest at one end of r."""
    ends = sorted({settings.r[0], settings.r[-1]})
    cases = list(product(pairs, settings.scenarios, ends))
    tail = FALSE_ALARMS / len(cases)
    tests = [_test(pair, Point(scenario, r), to_float(settings.margin), tail) for pair, scenario, r in cases]
    return GateFindings(pairs[0].a.description.name, settings.margin, tests)


def _test(pair: Pair, point: Point, margin: float, tail: float) -> GateTest:
    difference = pair.difference(point, tail)
    if pair.decide_alike(point):
        difference = Estimate(difference.value, difference.value, difference.value)
    verdict: Verdict = "cannot-tell"
    if difference.low > margin:
        verdict = "fail"
    elif difference.high <= margin:
        verdict = "pass"
    return GateTest(pair.b.description.name, point.scenario, point.r, difference, verdict)
