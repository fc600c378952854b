"""Policies on disk. Loading and serving one needs NumPy alone."""

import os
from dataclasses import asdict, replace
from fractions import Fraction
from itertools import pairwise
from math import isfinite
from typing import Any

from costspec.api.outputs import write
from costspec.api.stored import POLICY
from costspec.costs.compiled import Costs
from costspec.evaluation import policy
from costspec.evaluation.calibration import Calibration
from costspec.evaluation.steps import ANSWER_ALL, ANSWER_NONE, Step


class Policy(policy.Policy):
    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Replaces an earlier policy; any other file only with `force`."""
        fields = {
            "method": self.method,
            "scores": self.scores,
            "decisions": list(self.decisions),
            "thresholds": {
                scenario: [{"from_r": str(s.start), "answers": s.answers, "threshold": s.threshold} for s in steps]
                for scenario, steps in self.steps.items()
            },
            "calibration": self.calibration and asdict(self.calibration),
        }
        write(path, POLICY.to_bytes(self.costs.spec, fields), POLICY.signature, force=force)


def _finite(numbers: Any, length: int | None = None) -> tuple[float, ...]:
    found = tuple(map(float, numbers))
    if not all(map(isfinite, found)) or length not in (None, len(found)):
        raise ValueError(numbers)
    return found


def _steps(stored: list[dict[str, Any]]) -> list[Step]:
    cuts = {"all": ANSWER_ALL, "none": ANSWER_NONE}
    steps = [
        Step(Fraction(s["from_r"]), _finite([s["threshold"]])[0] if s["answers"] == "some" else cuts[s["answers"]])
        for s in stored
    ]
    if steps[0].start or any(a.start >= b.start for a, b in pairwise(steps)):
        raise ValueError(stored)
    return steps


def _calibration(stored: dict[str, Any], costs: Costs) -> Calibration:
    def by_truth(key: str) -> dict[str, float]:
        return dict(zip(costs.naming.classes(list(stored[key])), _finite(stored[key].values()), strict=True))

    return Calibration(
        classes=costs.naming.classes(stored["classes"]),
        powers=_finite(stored["powers"], 2),
        outside=_finite(stored["outside"], 4),
        outside_shares=by_truth("outside_shares"),
        weights=by_truth("weights"),
    )


def load_policy(path: str | os.PathLike[str]) -> Policy:
    with POLICY.reading(os.fspath(path)) as (spec, fields):
        *intents, handoff = fields["decisions"]
        methods = [policy.THRESHOLD] + [policy.EXPECTED_COST] * bool(fields["calibration"])
        if (
            sorted(intents) != list(spec.intents)
            or handoff not in spec.handoff_names
            or fields["method"] not in methods
        ):
            raise ValueError(fields["decisions"])
        costs = Costs(
            replace(spec, intents=tuple(intents), handoff_names=tuple(dict.fromkeys([handoff, *spec.handoff_names])))
        )
        steps = {scenario: _steps(fields["thresholds"][scenario]) for scenario in costs.scenarios}
        calibration = fields["calibration"] and _calibration(fields["calibration"], costs)
        return Policy(costs, steps, calibration, fields["method"], fields["scores"])
