"""The lock beside a spec: what the table, and perhaps the data, was before the results came in."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from costspec.api.outputs import write
from costspec.api.stored import LOCK
from costspec.costs.canonical import content_of
from costspec.errors import InputError, LockError
from costspec.language.spec import Spec
from costspec.sources.files import File, opened, reading


def lock_path(spec_path: str | os.PathLike[str]) -> Path:
    return Path(spec_path).with_suffix(".lock")


def _digest(path: Path) -> str:
    """A folder's covers the names and bytes of its files, so that a new file is a change too."""
    if path.is_dir():
        names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        kept = (name for name in names if not name.endswith(".lock") and "/." not in f"/{name}")
        return hashlib.sha256(b"".join(os.fsencode(f"{_digest(path / name)}  {name}\n") for name in kept)).hexdigest()
    with reading(str(path)), File(str(path)).path.open("rb") as stream:  # as a File, it counts as an input
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class Lock:
    path: Path
    spec: Spec
    # SHA-256 by path, relative to the lock.
    data: Mapping[str, str]

    @staticmethod
    def read(path: Path) -> "Lock":
        with LOCK.reading(str(path)) as (spec, fields):
            return Lock(path, spec, {str(name): str(digest) for name, digest in fields["data"].items()})

    @staticmethod
    def beside(spec_path: str | os.PathLike[str]) -> "Lock | None":
        path = lock_path(spec_path)
        return Lock.read(path) if path.exists() and path != Path(spec_path) else None

    def changes(self, spec: Spec) -> list[str]:
        found = []
        if content_of(spec) != content_of(self.spec):
            from costspec.costs.diff import differences

            found = differences(self.spec, spec)
        for name, digest in self.data.items():
            file = self.path.parent / name
            if not file.exists() or _digest(file) != digest:
                found.append(f"the data in {name} {'has changed' if file.exists() else 'is missing'}")
        return found

    def refusal(self, spec_path: str | os.PathLike[str], changes: list[str]) -> LockError:
        shown = changes[:20] + [f"and {len(changes) - 20:,} more; costspec diff lists them all"] * (len(changes) > 20)
        return LockError(
            f"{spec_path} no longer matches {self.path}:",
            *(f"- {change}" for change in shown),
            f"Undo the change, or lock again on purpose: costspec lock {spec_path} --force",
        )


def write_lock(spec_path: str, spec: Spec, data: Iterable[str], *, force: bool) -> tuple[Lock, list[str]]:
    """The new lock, and how it differs from the old one. Data that was locked stays locked."""
    path = lock_path(spec_path)
    if spec_path == "-":
        raise InputError("a lock stands beside its spec; save the spec to a file")
    try:
        old = Lock.beside(spec_path)
    except InputError:
        if not force or LOCK.signature not in path.read_bytes():
            raise
        old = None
    changes = old.changes(spec) if old else []
    if old and changes and not force:
        raise old.refusal(spec_path, changes)
    files = [file for name in (old.data if old else ()) if (file := path.parent / name).exists()]
    files += map(Path, data)
    folder = path.parent.resolve()
    digests = {
        Path(os.path.relpath(file.parent.resolve() / file.name, folder)).as_posix(): _digest(file) for file in files
    }
    if inputs := opened.get():
        inputs.discard(path)  # the one input that is meant to be replaced
    write(path, LOCK.to_bytes(spec, {"data": dict(sorted(digests.items()))}), LOCK.signature)
    return Lock(path, spec, digests), changes
