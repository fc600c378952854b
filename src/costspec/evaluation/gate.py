"""The test that CI runs: is a later system surely costlier than the first?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from costspec.costs.compiled import Costs
from costspec.costs.exact import Real, exact, to_float
from costspec.errors import InputError
from costspec.evaluation.intervals import Estimate
from costspec.evaluation.pair import Pair
from costspec.evaluation.view import View, ratios
from costspec.language.spec import GateSettings

Verdict = Literal["pass", "fail", "cannot-tell"]

FALSE_ALARMS = 0.05


class Test(NamedTuple):
    system: str
    scenario: str
    r: Fraction
    difference: Estimate
    verdict: Verdict


@dataclass(frozen=True)
class Gate:
    settings: GateSettings
    tests: Sequence[Test]

    @property
    def verdict(self) -> Verdict:
        verdicts = {test.verdict for test in self.tests}
        return "fail" if "fail" in verdicts else "cannot-tell" if "cannot-tell" in verdicts else "pass"

    @property
    def where(self) -> list[Test]:
        """The tests that kept it from passing."""
        return [test for test in self.tests if test.verdict == self.verdict != "pass"]


def gate_settings(
    costs: Costs, scenarios: str | Iterable[str] = (), r: Real | Iterable[Real] = (), margin: Real | None = None
) -> GateSettings:
    """The spec's gate, with what the options replace."""
    written = costs.spec.gate
    settings = GateSettings(
        scenarios=View.of(costs, scenarios).scenarios if scenarios else written.scenarios,
        r=ratios(r) or written.r,
        margin=written.margin if margin is None else exact(margin, "the margin"),
    )
    if not settings.r:
        raise InputError(
            "the gate needs r: over a wide range, every change of threshold loses somewhere. "
            'Add "gate: {r: [5, 10]}" to the spec, or give --r'
        )
    return settings


def overrides(costs: Costs, settings: GateSettings | None) -> list[str]:
    """The options that changed the spec's gate."""
    if settings is None:
        return []
    written = costs.spec.gate
    changed = {
        "--scenario": {*settings.scenarios} != {*written.scenarios},
        "--r": settings.r != written.r,
        "--margin": settings.margin != written.margin,
    }
    return [option for option in changed if changed[option]]


def run_gate(pairs: Sequence[Pair], settings: GateSettings) -> Gate:
    """A difference is a line, so it is highest at one end of the range of r."""
    ends = sorted({settings.r[0], settings.r[-1]})
    tail = FALSE_ALARMS / (len(pairs) * len(settings.scenarios) * len(ends))
    margin = to_float(settings.margin)

    def test(pair: Pair, scenario: str, r: Fraction) -> Test:
        difference = pair.difference(scenario, r, tail)
        if pair.identical(scenario, r):
            difference = Estimate(*[difference.value] * 3)
        verdict: Verdict = "fail" if difference.low > margin else "pass" if difference.high <= margin else "cannot-tell"
        return Test(pair.b.name, scenario, r, difference, verdict)

    return Gate(settings, [test(pair, scenario, r) for pair in pairs for scenario in settings.scenarios for r in ends])
