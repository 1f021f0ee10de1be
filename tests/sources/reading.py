"""Short ways to read sources and to look at the documents that they give."""

from pathlib import Path
from typing import Any

from afcs_store.document.rows import read_row
from afcs_store.document.tree import Document
from afcs_store.sources import ReadOptions, finewiki, markdown, read
from afcs_store.sources import html as html_reader
from afcs_store.sources import wikitext as wikitext_reader
from afcs_store.sources.page import Identity, Page
from afcs_store.sources.record import Fault, Parsed, Record, Skip

MARKUPS = {
    "html": html_reader.blocks,
    "wikitext": wikitext_reader.blocks,
    "markdown": markdown.blocks,
    "finewiki": finewiki.blocks,
}


def parsed_as(markup: str, source: str, language: str = "en") -> Parsed:
    identity = Identity(source_id="1", title="Orle", language=language)
    return Page(identity, "test", MARKUPS[markup], source).parsed()


def html(source: str) -> Document:
    return parsed_as("html", source).document


def wikitext(source: str) -> Document:
    return parsed_as("wikitext", source).document


def results(*sources: Path | str, **options: Any) -> list[Document | Skip | Fault]:
    found = read([str(source) for source in sources], ReadOptions(**options))
    parsed = [each.parse() if isinstance(each, Record) else each for each in found]
    return [each.document if isinstance(each, Parsed) else each for each in parsed]


def documents(*sources: Path | str, **options: Any) -> list[Document]:
    found = results(*sources, **options)
    assert [each for each in found if isinstance(each, Fault)] == []
    return [each for each in found if isinstance(each, Document)]


def texts(document: Document) -> list[str]:
    return [segment.text for unit in document.units for segment in unit.segments]


def rows(document: Document) -> list[tuple[str, ...]]:
    """Each table row and infobox field as its labels, then its cells."""
    return [
        (*segment.labels, *(cell.text for cell in read_row(segment.text)))
        for unit in document.units
        if unit.section_type in ("table", "infobox")
        for segment in unit.segments
    ]


def written(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
