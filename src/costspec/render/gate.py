"""The page and the data of the gate."""

from costspec.evaluation.gate import GateFindings, GateTest, Verdict
from costspec.language.words import how_many, listing
from costspec.render import figures
from costspec.render.blocks import Block, Heading, TextTable, Tone, say
from costspec.render.footer import Data

_TONES: dict[Verdict, Tone] = {"pass": "good", "fail": "bad", "cannot-tell": "warning"}


def gate_verdict(gate: GateFindings) -> str:
    """Whether it passed; and if not, for which systems and where."""
    beyond = f"{gate.baseline} by over the margin of {figures.written(gate.margin)}"
    if gate.verdict == "pass":
        return f"Gate: pass. No system costs more than {beyond}."
    names = list(dict.fromkeys(test.system for test in gate.where))
    where = listing(dict.fromkeys(f"{test.scenario} at r = {figures.written(test.r)}" for test in gate.where), 4)
    if gate.verdict == "fail":
        verb = "is" if len(names) == 1 else "are"
        return f"Gate: fail. {listing(names)} {verb} surely costlier than {beyond}, in {where}."
    return f"Gate: cannot tell. {listing(names)} may cost more than {beyond}, in {where}."


def gate_page(gate: GateFindings) -> list[Block]:
    """The verdict, and every test."""
    rows = [
        (test.system, test.scenario, figures.written(test.r), figures.difference(test.difference), test.verdict)
        for test in gate.tests
    ]
    return [
        *say(gate_verdict(gate), strong=True, tone=_TONES[gate.verdict]),
        Heading(f"Extra cost per message; the {how_many(len(rows), 'test')} share one 5%"),
        TextTable(("system", "scenario", "r", "difference (bounds)", "verdict"), rows, 2),
    ]


def _gate_test(test: GateTest) -> Data:
    return {
        "system": test.system,
        "scenario": test.scenario,
        "r": figures.number(test.r),
        "difference": test.difference.value,
        "low": test.difference.low,
        "high": test.difference.high,
        "verdict": test.verdict,
    }


def gate_data(gate: GateFindings) -> Data:
    """The verdict, and every test."""
    return {
        "verdict": gate.verdict,
        "margin": figures.number(gate.margin),
        "where": list(map(_gate_test, gate.where)),
        "tests": list(map(_gate_test, gate.tests)),
    }
