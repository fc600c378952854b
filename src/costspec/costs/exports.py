"""The matrix as JSON, NumPy and CSV files, for an evaluator that has no costspec."""

import csv
import io
import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from costspec.costs.compiled import Costs
from costspec.costs.exact import Point
from costspec.errors import InputError
from costspec.keywords import keyword

FORMAT = "costspec-matrix"
FORMAT_VERSION = 1
MAX_CELLS = 100_000_000


def _fields(costs: Costs, classes: Sequence[str] | None) -> dict[str, Any]:
    truths = classes or costs.truths
    decisions = (*classes, costs.decisions[-1]) if classes else costs.decisions
    cells = len(truths) * len(decisions) * len(costs.scenarios)
    if cells > MAX_CELLS:
        problem = f"this export would hold {cells:,} cells, and the limit is {MAX_CELLS:,}"
        raise InputError(f"{problem}; use {keyword('to', 'sql')}")
    severity = {}
    for scenario in costs.scenarios:
        fixed, severity[scenario] = costs.dense(Point(scenario, Fraction(1)), classes)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "fingerprint": costs.fingerprint,
        "locked": costs.locked,
        "truths": list(truths),
        "decisions": list(decisions),
        "scenarios": list(costs.scenarios),
        "r": list(costs.r),
        "fixed": fixed,
        "severity": severity,
    }


def to_json(costs: Costs, classes: Sequence[str] | None) -> bytes:
    """One object, with the severities by scenario."""
    return json.dumps(_fields(costs, classes), default=np.ndarray.tolist, allow_nan=False).encode() + b"\n"


def to_npz(costs: Costs, classes: Sequence[str] | None) -> bytes:
    """The JSON's keys as arrays, none of which needs a pickle."""
    fields = _fields(costs, classes)
    fields["severity"] = np.stack(list(fields["severity"].values()))
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **fields)
    return buffer.getvalue()


def _inert(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula. One leading apostrophe is always ours."""
    if name.lstrip(" ").startswith(tuple("=+-@\t\r\n")) or name.startswith("'"):
        return f"'{name}"
    return name


def to_csv(costs: Costs, classes: Sequence[str] | None) -> bytes:
    """One row for each scenario and cell."""
    fields = _fields(costs, classes)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["scenario", "truth", "decision", "fixed", "severity", "fingerprint", "format_version"])
    decisions = list(map(_inert, fields["decisions"]))
    for scenario, severity in fields["severity"].items():
        for truth, fixed_row, severity_row in zip(fields["truths"], fields["fixed"], severity, strict=True):
            names = (_inert(scenario), _inert(truth))
            cells = zip(decisions, fixed_row.tolist(), severity_row.tolist(), strict=True)
            writer.writerows((*names, *cell, costs.fingerprint, FORMAT_VERSION) for cell in cells)
    return text.getvalue().encode()
