"""`[NAME=]FILE[@THRESHOLD]` to entries: a system's predictions, and how it decides."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from costspec.api.policies import load_policy
from costspec.costs.compiled import Costs
from costspec.costs.exact import Real, exact
from costspec.errors import InputError
from costspec.evaluation.policy import Policy
from costspec.language.words import quote, quoted
from costspec.sources.numbers import read_number
from costspec.sources.parts import Reading
from costspec.sources.predictions import Predictions
from costspec.sources.tables.formats import paths_of


@dataclass(frozen=True)
class Entry:
    name: str
    predictions: Predictions
    threshold: float | None = None
    best: bool = False
    policy: Policy | None = None
    price: Fraction = Fraction(0)

    @property
    def thresholds(self) -> list[float]:
        return [] if self.threshold is None else [self.threshold]

    @property
    def adapts(self) -> bool:
        return self.best or self.policy is not None

    @property
    def needs(self) -> bool:
        """The roles that it reads besides the truth and the prediction."""
        return self.threshold is not None or self.adapts


def read_threshold(written: object, what: str = "threshold") -> float:
    try:
        if isfinite(threshold := read_number(str(written))):
            return threshold
    except ValueError:
        pass
    raise InputError(f"the {what} {quote(str(written))} is not a number; write it as 0.7 or 70%")


def entry_of(name: str, predictions: Predictions, threshold: object) -> Entry:
    if isinstance(threshold, str) and threshold.lower() == "best":
        return Entry(name, predictions, best=True)
    return Entry(name, predictions, None if threshold is None else read_threshold(threshold))


def in_handoffs(costs: Costs, price: Real) -> Fraction:
    amount = exact(price, "a price")
    if amount and costs.spec.price is None:
        raise InputError('a price in money needs the price of a hand-off: add "handoff: {price: 4.50}" to the spec')
    return amount / (costs.spec.price or 1)


class _Written(NamedTuple):
    name: str | None
    path: str
    threshold: str | None


def _is_policy(threshold: str | None) -> bool:
    return threshold is not None and threshold.lower().endswith(".json")


def _split(argument: str) -> _Written:
    """A file's own name may hold = or @, so the reading that names an existing file wins."""
    name, equals, rest = argument.partition("=")
    readings = []
    for named, text in [(None, argument), *([(name, rest)] if equals and name and "/" not in name else [])]:
        path, at, threshold = text.rpartition("@")
        readings += [
            _Written(named, text, None),
            *([_Written(named, path, threshold)] if at and ("/" not in threshold or _is_policy(threshold)) else []),
        ]
    found = (reading for reading in readings if all(map(os.path.exists, paths_of(reading.path))))
    return next(found, readings[-1])


def default_names(paths: Sequence[str]) -> dict[str, str]:
    """The shortest part of each path that tells them all apart."""

    def parts(path: str) -> list[str]:
        whole = Path(os.path.abspath("stdin" if path == "-" else path))
        stem = re.sub(r"(\.[A-Za-z]+)?(\.gz)?$", "", whole.name, count=1) or whole.name
        folders = [folder.name or "/" for folder in whole.parents]
        padded = [*folders, *["/"] * 8][:8]
        return [re.split(r"(?<=.)\.(?=[A-Za-z])", stem)[0], stem, whole.name, *padded, f"{padded[0]}/{stem}", path]

    distinct = list(dict.fromkeys(paths))
    choices = zip(*map(parts, distinct), strict=True)
    return dict(zip(distinct, next(names for names in choices if len(set(names)) == len(distinct)), strict=True))


def entries_of(
    costs: Costs,
    arguments: Sequence[str],
    reading: Reading,
    *,
    threshold: str | None = None,
    policy: str | None = None,
    prices: Sequence[str] = (),
) -> list[Entry]:
    written = [
        part._replace(threshold=part.threshold if part.threshold is not None else policy or threshold)
        for part in map(_split, arguments)
    ]
    defaults = default_names([part.path for part in written])
    policies = {cut: load_policy(cut) for _, _, cut in written if cut and (_is_policy(cut) or cut == policy)}
    scores = {
        path: policies[cut].scores for _, path, cut in written if cut in policies and reading.scores == "probabilities"
    }
    # Files may name their columns differently, so a name that was given need fit only one of them.
    hints = replace(reading.hints, lenient=len(defaults) > 1)
    sources = {
        path: Predictions(path, costs.naming, replace(reading, hints=hints, scores=scores.get(path, reading.scores)))
        for path in defaults
    }
    for role, column in hints.columns.items():
        if hints.lenient and not reading.truths and not any(source.has_column(column) for source in sources.values()):
            raise InputError(f"no system has a column named {quote(column)} (for the {role}); check the name")
    entries, seen = [], Counter[str]()
    for given, path, cut in written:
        name = given or defaults[path] + (f"@{Path(cut).stem if cut in policies else cut}" if cut else "")
        seen[name] += 1
        if given and seen[name] > 1:
            raise InputError(f"two systems are named {quote(name)}; give each its own name")
        name = name if seen[name] == 1 else f"{name} ({seen[name]})"
        entries.append(
            Entry(name, sources[path], policy=policies[cut]) if cut in policies else entry_of(name, sources[path], cut)
        )
    for price in prices:
        name, _, amount = price.rpartition("=")
        meant = [e.name for e in entries if e.name == name] or [
            e.name for e in entries if e.name.rpartition("@")[0] == name != ""
        ]
        if not meant:
            raise InputError(
                f"--price takes NAME=AMOUNT, not {quote(price)}; the names are {quoted(e.name for e in entries)}"
            )
        entries = [replace(e, price=in_handoffs(costs, amount)) if e.name in meant else e for e in entries]
    return entries
