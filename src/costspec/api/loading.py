"""From a path to a cost table, held to its lock."""

from pathlib import Path

from costspec.api.locks import Lock, lock_path
from costspec.api.validating import Labels, PathLike, validate
from costspec.costs.compiled import Costs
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


def changes_between(old: str, new: str | None, *, labels: Labels = None) -> tuple[list[str], list[str]]:
    """What differs between specs or locks, and their two fingerprints. A lock also answers for its data."""
    from costspec.costs.diff import differences

    paths = (old, new) if new else (str(lock_path(old)), old)
    first, second = (
        Lock.read(Path(path)) if path.endswith(".lock") else validate(path, labels=labels).require() for path in paths
    )
    specs = [side.spec if isinstance(side, Lock) else side for side in (first, second)]
    changes = first.changes(second) if isinstance(first, Lock) and isinstance(second, Spec) else differences(*specs)
    return changes, [Costs(spec).fingerprint for spec in specs]
