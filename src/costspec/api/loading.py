"""From a path to a cost table, held to its lock."""

from pathlib import Path

from costspec.api.locks import Lock
from costspec.api.validating import Labels, PathLike, validate
from costspec.costs.table import Costs
from costspec.language.spec import Spec


def load(path: PathLike, *, labels: Labels = None) -> Costs:
    """Raises `SpecError` with every diagnostic, or `LockError` where a lock beside the spec no longer holds."""
    spec, lock = validate(path, labels=labels).require(), Lock.beside(path)
    if lock and (changes := lock.changes(spec)):
        raise lock.refusal(path, changes)
    return Costs(spec, locked=lock is not None)


def load_despite_lock(path: PathLike, *, labels: Labels = None) -> tuple[Costs, list[str]]:
    """The table, and how it differs from its lock."""
    spec, lock = validate(path, labels=labels).require(), Lock.beside(path)
    changes = lock.changes(spec) if lock else []
    return Costs(spec, locked=lock is not None and not changes), changes


def spec_or_lock(path: str, *, labels: Labels = None) -> Spec:
    return Lock.read(Path(path)).spec if path.endswith(".lock") else validate(path, labels=labels).require()
