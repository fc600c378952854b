"""What locks and policies share: a JSON file with a format, a version, a table and its fingerprint."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from costspec.costs.canonical import content_of, fingerprint_of, spec_of
from costspec.errors import CostspecError, InputError
from costspec.language.spec import Spec
from costspec.sources.files import File

FORMAT_VERSION = 1


def signature(kind: str) -> bytes:
    return f'"format": "costspec-{kind}"'.encode()


def stored_bytes(kind: str, spec: Spec, fields: dict[str, Any], indent: int | None) -> bytes:
    content = content_of(spec)
    head = {"format": f"costspec-{kind}", "format_version": FORMAT_VERSION, "fingerprint": fingerprint_of(content)}
    return (json.dumps({**head, **fields, "table": content}, indent=indent, allow_nan=False) + "\n").encode()


@contextmanager
def reading_stored(kind: str, path: str) -> Iterator[tuple[Spec, dict[str, Any]]]:
    """Yields the table and all fields. A field that is missing or malformed becomes a clear error."""
    try:
        fields = json.loads(File(path).data())
        if fields["format"] != f"costspec-{kind}":
            raise KeyError("format")
        if fields["format_version"] != FORMAT_VERSION:
            raise InputError(
                f"{path}: this {kind} has the unknown version {fields['format_version']}; upgrade costspec"
            )
        spec = spec_of(fields["table"])
        if fingerprint_of(content_of(spec)) != fields["fingerprint"]:
            raise InputError(f"{path}: its table does not match its fingerprint, so it was edited; restore the {kind}")
        yield spec, fields
    except CostspecError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(f"{path}: not a costspec {kind}, or a damaged one; restore it, or make it again") from None
