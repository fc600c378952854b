"""What every result ends with: how its data was read, the table's fingerprint, and whether that was locked."""

from collections.abc import Mapping
from typing import Any

from costspec.evaluation.selection import Selection
from costspec.keywords import keyword
from costspec.render.blocks import Block, say

Data = dict[str, Any]
"""What becomes JSON. Its keys are a contract: add to them, and rename none."""


def footer(selection: Selection, *notes: str) -> list[Block]:
    """The last paragraph of a page."""
    if selection.lock == "overridden":
        lock = f"locked, but overridden by {' and '.join(map(keyword, selection.overrides))}"
    else:
        lock = "locked" if selection.lock == "locked" else "not locked"
    return say(*notes, f"Table: {lock}. Fingerprint:", selection.costs.fingerprint)


def stamp(selection: Selection) -> Data:
    """The same as data."""
    # Data is the same from Python and the command line, and programs know these as "--r" or "--scenario".
    overrides = [f"--{name.removesuffix('s')}" for name in selection.overrides]
    return {
        "fingerprint": selection.costs.fingerprint,
        "locked": selection.costs.locked,
        "lock": selection.lock,
        "overrides": overrides,
    }


def columns_note(columns: Mapping[str, str]) -> list[str]:
    """A sentence on which column played which role; none where the format fixes that."""
    if not columns:
        return []
    roles = [role if role == name else f"{name} as the {role}" for role, name in columns.items()]
    return [f"Columns: {', '.join(roles)}."]
