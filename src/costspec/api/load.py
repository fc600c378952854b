"""From a path to a cost table, held to its lock."""

import os

from costspec.api.lock import Lock
from costspec.api.locked_costs import LockedCosts
from costspec.api.shown import ShownCosts
from costspec.api.validate import Labels, PathLike, read_spec
from costspec.costs.compiled import Costs


def load(path: PathLike, *, labels: Labels = None) -> Costs:
    """The table of the spec at this path. `labels` replaces its label set, as a path or a list.

    Raises `SpecError` with every diagnostic, or `LockError` where a lock beside the spec no longer holds.
    """
    spec = read_spec(path, labels=labels).require()
    lock = Lock.beside(path)
    if lock and (changes := lock.changes(spec)):
        raise lock.refusal(path, changes)
    if lock and lock.data:
        return LockedCosts(spec, lock, os.fspath(path))
    return ShownCosts(spec, locked=lock is not None)


def load_despite_lock(path: PathLike, *, labels: Labels = None) -> tuple[Costs, list[str]]:
    """The table, and how it differs from its lock."""
    spec = read_spec(path, labels=labels).require()
    lock = Lock.beside(path)
    if lock is None:
        return ShownCosts(spec), []
    changes = lock.changes(spec)
    return ShownCosts(spec, locked=not changes), changes
