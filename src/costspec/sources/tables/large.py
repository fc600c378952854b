"""Whether a text file is worth handing to DuckDB."""

import gzip

from costspec.sources.files import File, reading
from costspec.sources.tables import base

# Roughly how much a gzipped table grows when it is unpacked.
_GZIP_RATIO = 5
_CHUNK_BYTES = 1 << 22


def utf8_head(file: File) -> str | None:
    """The first whole lines of a large file that DuckDB can read; None for any other file."""
    unpacked_size = file.size
    if file.gzipped:
        unpacked_size *= _GZIP_RATIO
    # Zero bytes mean UTF-16 or UTF-32, or no text at all.
    if unpacked_size < base.LARGE or b"\0" in file.head:
        return None
    if file.gzipped:
        _check_whole(file)
    whole_lines = file.head[: file.head.rfind(b"\n") + 1]
    return whole_lines.decode("utf-8-sig", errors="replace")


def _check_whole(file: File) -> None:
    """DuckDB does not check a gzip stream's end, so a cut-off file would lose rows."""
    with reading(file.name), gzip.open(file.path) as stream:
        while stream.read(_CHUNK_BYTES):
            pass
