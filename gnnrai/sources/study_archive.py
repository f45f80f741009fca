"""The files of a cBioPortal study, streamed from its archive or its folder."""

import gzip
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gnnrai.errors import UserError
from gnnrai.readers.source import Source

MAX_ARCHIVE_BYTES = 64 * 2**30
_ALWAYS_ALLOWED_BYTES = 512 * 2**20
_MOST_EXPANSION = 100
_MAX_MEMBERS = 100_000
_MAX_HEADER_BYTES = 2**20
_MAX_HEADERS_BYTES = 2**27


class DamagedArchive(UserError):
    pass


class _Rationed:
    """A stream that refuses to be read past its allowance. Tarfile would load a header of any size into memory."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, name: str) -> None:
        self.stream = stream
        self.name = name
        self.allowance = _MAX_HEADER_BYTES

    def read(self, size: int) -> bytes:
        if self.stream.tell() > self.allowance:
            raise DamagedArchive(f"{self.name} is not a study's .tar.gz archive: it holds more than its files.")
        return self.stream.read(size)


def members(source: Path) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    """Each regular file's path within the study, and its content. Nothing is written there, and links are not used."""
    if source.is_dir():
        for path in sorted([*source.glob("*"), *source.glob("*/*"), *source.glob("*/case_lists/*")]):
            if path.is_file():
                with path.open("rb") as file:
                    yield PurePosixPath(path.relative_to(source).as_posix()), file
        return
    with Source(source).binary() as stream:
        limit = min(MAX_ARCHIVE_BYTES, _ALWAYS_ALLOWED_BYTES + _MOST_EXPANSION * source.stat().st_size)
        rationed: Any = _Rationed(stream, source.name)
        with tarfile.open(fileobj=rationed, mode="r|") as archive:
            file_bytes = 0
            for count, member in enumerate(archive):
                end = member.offset_data + member.size
                file_bytes += member.size
                header_bytes = end - file_bytes
                if count > _MAX_MEMBERS or max(end, file_bytes) > limit or header_bytes > _MAX_HEADERS_BYTES:
                    raise UserError(f"{source.name} unpacks to more than the limit of {limit / 2**30:.2g} GiB.")
                rationed.allowance = end + _MAX_HEADER_BYTES
                content = archive.extractfile(member) if member.isreg() else None
                if content:
                    yield PurePosixPath(member.name), content
        while rationed.read(_MAX_HEADER_BYTES // 16):  # Gzip's checksum comes last.
            pass
