"""Documents of real Wikipedia text, in sizes that are spread like those of the whole wiki."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, count, islice, zip_longest
from math import log
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store import sources
from afcs_store.document.tree import Document, Link
from afcs_store.sources.record import Parsed, Record

WIKIPEDIA = Path(__file__).resolve().parents[3] / "shared/data/wikipedia"
FILES = ("mediawiki_xml/enwiki-201[24]-*", "parsoid_html/*")

# Log-normal, so most documents are stubs and a few have a hundred times their length. English
# Wikipedia has 47 facts an article, and these give about as many.
MEDIAN_CHARACTERS = 950
SPREAD = 1.2


class Excerpt(NamedTuple):
    id: str
    title: str
    text: str
    targets: Mapping[str, str] = {}
    """The page that each of some words links to, which the Markdown does not say."""

    def record(self) -> Record:
        [record] = sources.records_of([{"id": self.id, "title": self.title, "text": self.text}])
        return replace(record, parse=partial(_with_links, record, self.targets))


def _with_links(record: Record, targets: Mapping[str, str]) -> Parsed:
    document = record.parse().document
    starts = {document.text.find(words): words for words in targets if words in document.text}
    links = (Link(at, at + len(starts[at]), targets[starts[at]]) for at in sorted(starts))
    return Parsed(replace(document, links=tuple(links)))


def excerpts(most: int) -> list[Excerpt]:
    """Each article in turn gives its next units."""
    lots = Random(0)
    rounds = zip_longest(*(_cut(document, lots) for document in _articles()))
    return list(islice(filter(None, chain.from_iterable(rounds)), most))


def _articles() -> list[Document]:
    records = sources.read([str(WIKIPEDIA / pattern) for pattern in FILES])
    parsed = (each.parse() for each in records if isinstance(each, Record))
    found = {each.document.title: each.document for each in parsed if isinstance(each, Parsed)}
    return list(found.values())


def _cut(document: Document, lots: Random) -> Iterator[Excerpt]:
    start, parts = 0, count(1)
    length = lots.lognormvariate(log(MEDIAN_CHARACTERS), SPREAD)
    for unit in document.units:
        if unit.end - start >= length:
            title = f"{document.title} (part {next(parts)})"
            links = (link for link in document.links if start <= link.start < unit.end)
            targets = {document.text[link.start : link.end]: link.target for link in links}
            yield Excerpt(title, title, document.text[start : unit.end].strip(), targets)
            start, length = unit.end, lots.lognormvariate(log(MEDIAN_CHARACTERS), SPREAD)
