"""Whether a text file is worth handing to DuckDB."""

import gzip

from costspec.sources.files import File, reading
from costspec.sources.tables import base


def utf8_head(file: File) -> str | None:
    """The first whole lines of a large file that DuckDB can read; None for any other file."""
    if file.size * (5 if file.gzipped else 1) < base.LARGE or b"\0" in file.head:
        return None
    if file.gzipped:
        _check_whole(file)
    return file.head[: file.head.rfind(b"\n") + 1].decode("utf-8-sig", errors="replace")


def _check_whole(file: File) -> None:
    """DuckDB does not check a gzip stream's end, so a cut-off file would lose rows."""
    with reading(file.name), gzip.open(file.path) as stream:
        while stream.read(1 << 22):
            pass
