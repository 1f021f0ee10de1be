"""Records for single revisions of wiki pages: one at a time, or a history in order."""

from collections.abc import Iterator

from afcs_store.errors import UsageError
from afcs_store.sources.io.files import find
from afcs_store.sources.io.stream import ReadOptions
from afcs_store.sources.mediawiki_xml import read_history
from afcs_store.sources.page import Identity
from afcs_store.sources.reading import read_file, records
from afcs_store.sources.record import Fault, Record, Skip
from afcs_store.sources.wikitext import wikitext_page


def wikitext_record(wikitext: str, identity: Identity) -> Record:
    """`wiki.wiki_identity` makes the identity."""
    return wikitext_page(wikitext, identity, identity.url or identity.title).record()


def history(source: str) -> Iterator[Record | Skip | Fault]:
    """Every revision in a MediaWiki export, in the file's order."""
    files = [file for file in find(source, None) if file.is_readable]
    if any(file.endings.format != "xml" for file in files):
        raise UsageError(f"{source}: only a MediaWiki export has a history; give an .xml file")
    return records(each for file in files for each in read_file(file, read_history, ReadOptions()))
