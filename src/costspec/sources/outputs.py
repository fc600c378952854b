"""Predictions that come as objects. Under `answers.json` each is read as its JSON text would be."""

import json
from collections.abc import Mapping
from typing import Any

from costspec.costs.naming import Naming
from costspec.language.names import as_name
from costspec.sources.columns import NESTED


def as_text(cell: Any) -> Any:
    """A mapping as JSON, and any other cell as it is."""
    if not isinstance(cell, Mapping):
        return cell
    try:
        return json.dumps(dict(cell), ensure_ascii=False, skipkeys=True, default=as_name)
    except (ValueError, RecursionError):  # it holds itself, or is too deep: an unknown prediction
        return NESTED


def as_texts(naming: Naming, prediction: Any) -> Any:
    """One prediction or a column of them, given in Python."""
    if naming.answers is None or naming.answers.json is None:
        return prediction
    holds_objects = str(getattr(prediction, "dtype", "")) == "object" and getattr(prediction, "ndim", 1) == 1
    if holds_objects or isinstance(prediction, list | tuple):
        return list(map(as_text, prediction))
    return as_text(prediction)
