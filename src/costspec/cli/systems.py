"""`[NAME=]FILE[@THRESHOLD]` to entries."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from costspec.api.arguments import in_handoffs
from costspec.api.entries import ByPolicy, Entry
from costspec.api.names import default_names
from costspec.api.policy import read_policy
from costspec.cli.options import DataOptions, DecidingOptions
from costspec.costs.compiled import Costs
from costspec.errors import InputError
from costspec.language.words import quote, quoted
from costspec.policies.fitted import FittedMethods
from costspec.sources.predictions import Predictions
from costspec.sources.tables.formats import paths_of


class _System(NamedTuple):
    """One argument, taken apart."""

    name: str | None
    path: str
    threshold: str | None = None
    policy: str | None = None


def _ways_to_read(name: str | None, text: str) -> list[_System]:
    """As a file alone; and if it holds an @, as a file with a threshold or a policy."""
    ways = [_System(name, text)]
    path, at, after = text.rpartition("@")
    if at and after.lower().endswith(".json"):
        ways.append(_System(name, path, policy=after))
    elif at and "/" not in after:
        ways.append(_System(name, path, threshold=after))
    return ways


def _take_apart(argument: str) -> _System:
    """A file's own name may hold = or @, so the first way that names an existing file wins."""
    ways = _ways_to_read(None, argument)
    name, equals, rest = argument.partition("=")
    if equals and name and "/" not in name:
        ways += _ways_to_read(name, rest)
    existing = (way for way in ways if all(map(os.path.exists, paths_of(way.path))))
    return next(existing, ways[-1])


def read_systems(costs: Costs, arguments: Sequence[str], data: DataOptions, deciding: DecidingOptions) -> list[Entry]:
    """An entry for each argument. Those that name one file share its rows."""
    if deciding.policy and deciding.threshold:
        raise click.UsageError("give --policy or --threshold, not both")
    systems = []
    for system in map(_take_apart, arguments):
        if system.threshold is None and system.policy is None:
            system = system._replace(threshold=deciding.threshold, policy=deciding.policy)
        systems.append(system)
    policies = {system.policy: read_policy(system.policy) for system in systems if system.policy}
    sources = _open(costs, systems, data, policies)
    entries = []
    for system, name in zip(systems, _names(systems), strict=True):
        entry = Entry.of(name, sources[system.path], system.threshold)
        if system.policy:
            entry = replace(entry, adapter=ByPolicy(costs, policies[system.policy]))
        entries.append(entry)
    for price in deciding.prices:
        entries = _with_price(costs, entries, price)
    return entries


def _open(
    costs: Costs, systems: Sequence[_System], data: DataOptions, policies: Mapping[str, FittedMethods]
) -> dict[str, Predictions]:
    paths = dict.fromkeys(system.path for system in systems)
    reading = data.reading(costs)
    # Files may name their columns differently, so a name that was given need fit only one of them.
    reading = replace(reading, hints=replace(reading.hints, lenient=len(paths) > 1))
    tuned_on = {system.path: policies[system.policy].scores for system in systems if system.policy}
    sources = {
        path: Predictions(
            path, costs.naming, replace(reading, scores=data.scores or tuned_on.get(path, reading.scores))
        )
        for path in paths
    }
    if reading.hints.lenient and not reading.truths:
        for role, column in reading.hints.columns.items():
            if not any(source.has_column(column) for source in sources.values()):
                raise InputError(f"no system has a column named {quote(column)} (for the {role}); check the name")
    return sources


def _names(systems: Sequence[_System]) -> list[str]:
    by_path = default_names([system.path for system in systems])
    names = []
    uses: Counter[str] = Counter()
    for system in systems:
        name = by_path[system.path]
        if system.name:
            name = system.name
        elif system.policy:
            name += f"@{Path(system.policy).stem}"
        elif system.threshold:
            name += f"@{system.threshold}"
        uses[name] += 1
        if uses[name] > 1:
            if system.name:
                raise InputError(f"two systems are named {quote(name)}; give each its own name")
            name += f" ({uses[name]})"
        names.append(name)
    return names


def _with_price(costs: Costs, entries: Sequence[Entry], price: str) -> list[Entry]:
    """A name without its @ stands for that system at every threshold."""
    name, _, amount = price.rpartition("=")
    names = [entry.name for entry in entries]
    meant = [name] if name in names else [each for each in names if name and each.rpartition("@")[0] == name]
    if not meant:
        raise InputError(f"--price takes NAME=AMOUNT, not {quote(price)}; the names are {quoted(names)}")
    return [replace(entry, price=in_handoffs(costs, amount)) if entry.name in meant else entry for entry in entries]
