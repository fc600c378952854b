"""Writing a file: whole or not at all, never over an input, and never over someone else's file."""

import os
from pathlib import Path

from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.sources.files import opened

_SIGNATURE_WITHIN = 400


def _check_replaceable(path: Path, signature: bytes | None, force: bool) -> None:
    if any(source.exists() and path.samefile(source) for source in opened.get() or ()):
        raise InputError(f"{path} is an input of this command; choose another name for the output")
    if force:
        return
    if signature is None:
        raise InputError(f"{path} exists, and is left as it is; choose another name with -o")
    with path.open("rb") as existing:
        head = existing.read(_SIGNATURE_WITHIN)
    if head and signature not in head:
        remedy = f"choose another name, or use {keyword('force', True)}"
        raise InputError(f"{path} exists, and is no earlier output of this kind; {remedy}")


def write(path: str | os.PathLike[str], data: bytes, signature: bytes | None, *, force: bool = False) -> None:
    """An existing file is replaced only if it starts with `signature`, which marks our own output."""
    if path == "-":
        raise InputError("this output is a file; give -o its name")
    given = Path(path)
    target = Path(os.path.realpath(given))
    partial = target.parent / f".costspec-{os.urandom(6).hex()}.partial"
    try:
        if given.exists() and not given.is_file():  # a pipe or a device; a folder fails here
            given.write_bytes(data)
            return
        if given.exists():
            _check_replaceable(given, signature, force)
        try:
            with partial.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{given}: cannot be written: {error.strerror}; check the folder") from None
