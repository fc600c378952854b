"""The matrix as JSON, NumPy and CSV files, for an evaluator that has no costspec."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from costspec.costs.compiled import Costs
from costspec.errors import InputError

FORMAT = "costspec-matrix"
FORMAT_VERSION = 1
MAX_CELLS = 100_000_000


def _fields(costs: Costs, classes: Sequence[str] | None) -> dict[str, Any]:
    truths = costs.truths if classes is None else costs.naming.classes(classes)
    decisions = costs.decisions if classes is None else (*truths, costs.decisions[-1])
    cells = len(truths) * len(decisions) * len(costs.scenarios)
    if cells > MAX_CELLS:
        raise InputError(f"this export would hold {cells:,} cells, and the limit is {MAX_CELLS:,}; use --to sql")
    parts = {scenario: costs.dense(scenario, classes=classes) for scenario in costs.scenarios}
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "fingerprint": costs.fingerprint,
        "locked": costs.locked,
        "truths": list(truths),
        "decisions": list(decisions),
        "scenarios": list(costs.scenarios),
        "r": list(costs.r),
        "fixed": parts[costs.scenarios[0]][0],
        "severity": {scenario: severity for scenario, (_, severity) in parts.items()},
    }


def to_json(costs: Costs, classes: Sequence[str] | None = None) -> bytes:
    return json.dumps(_fields(costs, classes), default=np.ndarray.tolist, allow_nan=False).encode() + b"\n"


def to_npz(costs: Costs, classes: Sequence[str] | None = None) -> bytes:
    fields = _fields(costs, classes)
    fields["severity"] = np.stack(list(fields["severity"].values()))
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **fields)
    return buffer.getvalue()


def _inert(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula. One leading apostrophe is always ours."""
    return f"'{name}" if name[0] in "=+-@\t\r\n'" else name


def to_csv(costs: Costs, classes: Sequence[str] | None = None) -> bytes:
    fields = _fields(costs, classes)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["scenario", "truth", "decision", "fixed", "severity", "fingerprint", "format_version"])
    decisions = list(map(_inert, fields["decisions"]))
    for scenario, severity in fields["severity"].items():
        for truth, fixed_row, row in zip(fields["truths"], fields["fixed"], severity, strict=True):
            start, end = (_inert(scenario), _inert(truth)), (costs.fingerprint, FORMAT_VERSION)
            cells = zip(decisions, fixed_row.tolist(), row.tolist(), strict=True)
            writer.writerows((*start, *cell, *end) for cell in cells)
    return text.getvalue().encode()
