"""Opening what the user named: a file, a gzipped file or standard input."""

import atexit
import gzip
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from costspec.errors import InputError

MAX_UNPACKED = 2_000_000_000
HEAD = 1 << 18

# While set, collects the files that are opened, so that no output lands on one.
opened: ContextVar[set[Path] | None] = ContextVar("opened", default=None)

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "cp949", "gb18030"),
]


def encoding_of(data: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{name}: this is not text, nor any format that costspec reads; export it as UTF-8 text")
    return encoding


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode(encoding_of(data, name))
    except UnicodeError as error:
        raise InputError(f"{name}: the text is damaged ({error}); save it again as UTF-8") from None


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        url = re.match(r"[A-Za-z][A-Za-z0-9+]+://?", name)
        problem = "a URL is not a file; download it first" if url else "no such file; check the path"
        raise InputError(f"{name}: {problem}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name}: the compressed data is cut off or damaged; copy the file again") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None


def scratch_folder() -> str:
    """A folder that lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="costspec-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class File:
    def __init__(self, name: str) -> None:
        self.name = "standard input" if name == "-" else name
        self.path = Path(name)
        if "\0" in name:
            raise InputError(f"{name}: no such file; check the path")
        with reading(name):
            if name == "-" or (self.path.exists() and not self.path.is_file() and not self.path.is_dir()):
                self._spool(name)
            self.size = self.path.stat().st_size
            with self.path.open("rb") as stream:
                self.gzipped = stream.read(2) == b"\x1f\x8b"
        if (inputs := opened.get()) is not None:
            inputs.add(self.path)
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix

    def _spool(self, name: str) -> None:
        """A pipe can be read only once, and readers look at the head first."""
        copy = Path(scratch_folder(), "input")
        with copy.open("wb") as target:
            if name == "-":
                shutil.copyfileobj(sys.stdin.buffer, target)
            else:
                with self.path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, target)
        self.path = copy

    def first(self, size: int) -> bytes:
        with reading(self.name), gzip.open(self.path) if self.gzipped else self.path.open("rb") as stream:
            return stream.read(size if self.gzipped else min(size, self.size + 1))

    def data(self, limit: int = MAX_UNPACKED) -> bytes:
        data = b"" if self.size > limit else self.first(limit + 1)
        if max(self.size, len(data)) > limit:
            raise InputError(f"{self.name}: more than {limit // 10**6:,} MB to read at once; use a smaller file")
        return data

    @cached_property
    def head(self) -> bytes:
        return self.first(HEAD)

    def text(self) -> str:
        return decode(self.data(), self.name)
