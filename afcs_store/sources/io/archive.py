"""Reads the files in a tar archive, such as a Wikimedia Enterprise snapshot, as one stream."""

import tarfile
from collections.abc import Iterator
from io import BufferedIOBase
from typing import IO, cast

from afcs_store.errors import AfcsError
from afcs_store.sources.io.files import (
    FORMATS,
    decompressed,
    endings_of,
    printable,
    reader_of,
    unread,
)
from afcs_store.sources.io.stream import Stream, fault_of
from afcs_store.sources.page import Found
from afcs_store.sources.record import Skip

_CHUNK_BYTES = 2**16
_NOT_STREAMED = ("tar", "parquet")


def read(stream: Stream) -> Iterator[Found]:
    try:
        with tarfile.open(fileobj=cast(IO[bytes], stream.content), mode="r|") as archive:
            while member := archive.next():
                # The archive would otherwise remember every member.
                archive.members.clear()  # type: ignore[attr-defined]
                if member.isfile() and (content := archive.extractfile(member)):
                    yield from _read_member(stream, printable(member.name), content)
    except tarfile.ReadError as error:
        if "end of data" in str(error) or "truncated" in str(error):
            raise EOFError from error
        raise
    # A compressed file's checksum, and so a cut in its last bytes, is met only at its very end.
    while stream.content.read(_CHUNK_BYTES):
        pass


def _read_member(archive: Stream, name: str, content: IO[bytes]) -> Iterator[Found]:
    endings = endings_of(name)
    if not endings.stem[:1].strip("."):
        yield Skip("hidden file in an archive")
        return
    if endings.format not in FORMATS or endings.format in _NOT_STREAMED:
        yield unread(f"{archive.name}, {name}", endings)
        return
    member = Stream(
        name=f"{archive.name}, {name}",
        address=f"{archive.address or ''}/{name}",
        stem=endings.stem,
        content=decompressed(cast(BufferedIOBase, content), endings),
        options=archive.options,
    )
    try:
        yield from reader_of(endings.format)(member)
    except (AfcsError, UnicodeDecodeError) as error:
        yield fault_of(member.name, error)
