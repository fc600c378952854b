"""Opening what the user named: a file, a gzipped file, a zip or standard input."""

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
from typing import TYPE_CHECKING

from costspec.errors import InputError

if TYPE_CHECKING:
    from zipfile import ZipFile

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ZIP_BYTES = 1_000_000_000
HEAD_BYTES = 1 << 18

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_URL = r"[A-Za-z][A-Za-z0-9+]+://?"

# While set, collects the files that are opened, so that no output lands on one.
opened: ContextVar[set[Path] | None] = ContextVar("opened", default=None)

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "cp949", "gb18030"),
]


def _encoding_of(data: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{name}: this is not text, nor any format that costspec reads; export it as UTF-8 text")
    return encoding


def decode(data: bytes, name: str) -> str:
    """The bytes as text, in whichever usual encoding they seem to have."""
    try:
        return data.decode(_encoding_of(data, name))
    except UnicodeError as error:
        raise InputError(f"{name}: the text is damaged ({error}); save it again as UTF-8") from None


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Within this block, a failure to read becomes an `InputError` that names the file."""
    try:
        yield
    except FileNotFoundError:
        if re.match(_URL, name):
            raise InputError(f"{name}: a URL is not a file; download it first") from None
        raise InputError(f"{name}: no such file; check the path") from None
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
    """An input that can be read again and again, and is unpacked if it is gzipped. `-` is standard input."""

    def __init__(self, name: str) -> None:
        if "\0" in name:
            raise InputError(f"{name}: no such file; check the path")
        self.name = "standard input" if name == "-" else name
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        with reading(name):
            self.path = _rereadable(name)
            self.size = self.path.stat().st_size
            with self.path.open("rb") as stream:
                self.gzipped = stream.read(2) == _GZIP_SIGNATURE
        inputs = opened.get()
        if inputs is not None:
            inputs.add(self.path)

    def first(self, size: int) -> bytes:
        """At most this many bytes from the start."""
        with reading(self.name):
            if self.gzipped:
                with gzip.open(self.path) as unpacked:
                    return unpacked.read(size)
            with self.path.open("rb") as stream:
                # `read` sets aside as much memory as it is asked for.
                return stream.read(min(size, self.size + 1))

    def data(self, limit: int = MAX_UNPACKED_BYTES) -> bytes:
        """Every byte. A file above the limit, packed or unpacked, is refused."""
        if self.size <= limit:
            data = self.first(limit + 1)
            if len(data) <= limit:
                return data
        raise InputError(f"{self.name}: more than {limit // 10**6:,} MB to read at once; use a smaller file")

    @cached_property
    def head(self) -> bytes:
        """Enough of the start to tell the format by."""
        return self.first(HEAD_BYTES)

    def text(self) -> str:
        """The whole file, decoded."""
        return decode(self.data(), self.name)


def _rereadable(name: str) -> Path:
    """The file itself, or a copy of a pipe: a pipe can be read only once, and readers look at the head first."""
    path = Path(name)
    is_pipe = name == "-" or (path.exists() and not path.is_file() and not path.is_dir())
    if not is_pipe:
        return path
    copy = Path(scratch_folder(), "input")
    with copy.open("wb") as target:
        if name == "-":
            shutil.copyfileobj(sys.stdin.buffer, target)
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, target)
    return copy


def open_zip(file: File, limit: int = MAX_ZIP_BYTES) -> "ZipFile":
    """A zip to read in place. One that unpacks to more than the limit is refused."""
    import zipfile  # every command loads this module, and few meet a zip

    with reading(file.name):
        try:
            archive = zipfile.ZipFile(file.path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
            raise InputError(f"{file.name}: the zip is cut off or damaged; copy the file again") from None
    if sum(member.file_size for member in archive.infolist()) > limit:
        archive.close()
        raise InputError(f"{file.name}: it unpacks to more than {limit // 10**6:,} MB; export less, or as CSV")
    return archive
