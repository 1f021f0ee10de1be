"""Streams the records of sources, from finding their files to choosing among their pages."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from msgspec.structs import replace

from afcs_store.errors import UsageError
from afcs_store.settings import Settings, load_settings
from afcs_store.sources.io.files import File, Reader, find, reader_of, unread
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
    """Read paths, folders, patterns, URLs, `wiki:en:TITLE`, or standard input (`-`).

    A source that is missing or of no known format raises `UsageError` here, before any is read.
    """
    paths = [source for source in sources if not source.startswith(LIVE)]
    files = {f.address: f for path in paths for f in find(path, options.format, settings)}.values()
    passed_over = [unread(file.name, file.endings) for file in files if not file.is_readable]
    found: Iterable[Found] = (
        each
        for file in files
        if file.is_readable
        for each in read_file(file, reader_of(file.endings.format), options)
    )
    if titles := [source for source in sources if source.startswith(LIVE)]:
        from afcs_store.sources.live.titles import read_titles  # its HTTP library is slow to load

        found = chain(found, read_titles(titles, settings or load_settings(), markup_of))
    return records(chain(passed_over, select(found, options)), options)


def records_of(
    items: Iterable[Any], options: ReadOptions = _DEFAULTS
) -> Iterator[Record | Skip | Fault]:
    """Make records of dictionaries, or of the rows of an Arrow table. Records pass as they are.

    A row is read as a line of JSON Lines would be. Anything with an Arrow stream will do for a
    table, such as a data frame of pandas or Polars.
    """
    from afcs_store.sources.fields import page_of  # it loads every reader of rows

    if hasattr(items, "__arrow_c_stream__"):
        from afcs_store.sources.io.parquet import arrow_rows  # pyarrow is slow to load

        items = arrow_rows(items)
    elif isinstance(items, Mapping | str):
        raise UsageError("Records must come as a list or a table. Put a single one in a list.")
    for number, item in enumerate(items, 1):
        place = f"record {number}"
        if isinstance(item, Record | Skip | Fault):
            yield item
        elif isinstance(item, Mapping):
            yield from records([page_of(item, options, place)], options)
        else:
            yield Fault(place, f"is a {type(item).__name__}; give a dictionary with a text")


def read_file(file: File, reader: Reader, options: ReadOptions) -> Iterator[Found]:
    address = file.address
    try:
        with file.open() as content:
            for each in reader(Stream(file.name, address, file.endings.stem, content, options)):
                is_page = isinstance(each, Page)
                yield replace(each, address=address, folder=file.folder) if is_page else each
    except Exception as error:  # Each codec and file system has error types of its own.
        yield fault_of(file.name, error)


def records(
    found: Iterable[Found], options: ReadOptions = _DEFAULTS
) -> Iterator[Record | Skip | Fault]:
    for each in found:
        if isinstance(each, Page):
            source = options.source or each.identity.source
            license = each.identity.license or options.license
            identity = replace(each.identity, source=source, license=license)
            yield replace(each, identity=identity).record()
        else:
            yield each
