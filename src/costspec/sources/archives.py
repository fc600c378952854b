"""Zip files, read in place and under a limit."""

import zipfile

from costspec.errors import InputError
from costspec.sources.files import File, reading

MAX_ZIP_BYTES = 1_000_000_000


def open_zip(file: File, limit: int = MAX_ZIP_BYTES) -> zipfile.ZipFile:
    with reading(file.name):
        try:
            archive = zipfile.ZipFile(file.path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
            raise InputError(f"{file.name}: the zip is cut off or damaged; copy the file again") from None
    if sum(member.file_size for member in archive.infolist()) > limit:
        archive.close()
        raise InputError(f"{file.name}: it unpacks to more than {limit // 10**6:,} MB; export less, or as CSV")
    return archive
