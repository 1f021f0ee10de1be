"""Streams the records of sources, from finding their files to choosing among their pages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from afcs_store.settings import Settings, load_settings
from afcs_store.sources.io.files import File, Reader, find, reader_of
from afcs_store.sources.io.stream import ReadOptions, Stream, fault_of
from afcs_store.sources.page import Found, Page
from afcs_store.sources.record import Fault, Record, Skip
from afcs_store.sources.selection import select

LIVE = "wiki:"
"""Opens a source that is one page of a live wiki."""

_DEFAULTS = ReadOptions()


def read(
    sources: Sequence[str],
    options: ReadOptions = _DEFAULTS,
    settings: Settings | None = None,
    markup_of: Callable[[str, str], str | None] = lambda source, id: None,
) -> Iterator[Record | Skip | Fault]:
    """The records of paths, folders, patterns, URLs, `wiki:en:TITLE`, or standard input (`-`).

    A source that is missing or of no known format raises `UsageError` here, before any is read.
    """
    paths = [source for source in sources if not source.startswith(LIVE)]
    files = {file.address: file for path in paths for file in find(path, options.format)}
    found: Iterable[Found] = (
        each
        for file in files.values()
        for each in read_file(file, reader_of(file.endings.format), options)
    )
    if titles := [source for source in sources if source.startswith(LIVE)]:
        from afcs_store.sources.live.titles import read_titles  # its HTTP library is slow to load

        found = chain(found, read_titles(titles, settings or load_settings(), markup_of))
    return records(select(found, options), options.source)


def read_file(file: File, reader: Reader, options: ReadOptions) -> Iterator[Found]:
    try:
        with file.open() as content:
            stream = Stream(file.name, file.address, file.endings.stem, content, options)
            yield from reader(stream)
    except Exception as error:  # Each codec and file system has error types of its own.
        yield fault_of(file.name, error)


def records(found: Iterable[Found], source: str | None = None) -> Iterator[Record | Skip | Fault]:
    for each in found:
        if not isinstance(each, Page):
            yield each
        elif source:
            yield replace(each, identity=replace(each.identity, source=source)).record()
        else:
            yield each.record()
