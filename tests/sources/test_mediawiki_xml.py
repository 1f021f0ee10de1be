import bz2
from datetime import UTC, datetime
from pathlib import Path

import pytest

from afcs_store.document.tree import Document
from afcs_store.sources.record import Fault, Record, Redirect, Skip
from afcs_store.sources.revisions import history
from tests.sources.reading import documents, results, texts, written

OPENING = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.4/" xml:lang="de"><siteinfo>'
    "<base>http://de.wikipedia.org/wiki/Start</base>"
    '<namespaces><namespace key="10">Vorlage</namespace></namespaces></siteinfo>'
)


def revision(number: int, text: str) -> str:
    return (
        f"<revision><id>{number}</id><timestamp>2020-01-{number:02}T00:00:00Z</timestamp>"
        f"<contributor><id>99</id></contributor><text>{text}</text></revision>"
    )


def page(number: int, title: str, inside: str) -> str:
    return f"<page><title>{title}</title><id>{number}</id>{inside}</page>"


def export(folder: Path, *pages: str) -> Path:
    return written(folder / "wiki.xml", OPENING + "".join(pages) + "</mediawiki>")


def test_a_page_is_read_at_its_latest_revision_with_its_identity(tmp_path: Path) -> None:
    path = export(tmp_path, page(7, "Die Orle", revision(10, "Neu.") + revision(9, "Alt.")))
    (found,) = documents(path)
    assert (found.source, found.source_id, found.revision_id) == ("dewiki", "7", 10)
    assert (found.language, found.url) == ("de", "https://de.wikipedia.org/wiki/Die_Orle")
    assert (found.revised_at, found.license) == (datetime(2020, 1, 10, tzinfo=UTC), "CC-BY-SA-4.0")
    assert texts(found) == ["Neu."]
    assert [each.revision_id for each in history(str(path)) if isinstance(each, Record)] == [10, 9]


def test_what_is_no_article_is_skipped_and_a_blanked_page_is_not(tmp_path: Path) -> None:
    hidden = '<revision><id>1</id><text bytes="-1" deleted="deleted"/></revision>'
    *skips, blanked = results(
        export(
            tmp_path,
            page(1, "Vorlage:A", revision(1, "A")),
            page(2, "B", "<redirect/>" + revision(1, "#X [[A]]")),
            page(3, "C", hidden),
            page(4, "Orle: Film", revision(1, "")),
        )
    )
    assert skips == [
        Skip("other namespace"),
        Skip("redirect", redirect=Redirect("B", "A")),
        Skip("text not in the export"),
    ]
    assert isinstance(blanked, Document) and blanked.units == ()


def test_a_cut_multistream_archive_keeps_the_pages_before_the_cut(tmp_path: Path) -> None:
    streams = [OPENING, *(page(n, f"P{n}", revision(1, "A.")) for n in range(3))]
    packed = b"".join(bz2.compress(stream.encode()) for stream in streams)
    *kept, fault = results(written(tmp_path / "a.xml-p1p3.bz2", packed[:-30]))
    assert [each.title for each in kept if isinstance(each, Document)] == ["P0", "P1"]
    assert isinstance(fault, Fault) and "cut off" in fault.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE m [<!ENTITY a "b">]><mediawiki>&a;</mediawiki>', "DOCTYPE"),
        ("<feed/>", "no MediaWiki export"),
        ("<mediawiki><page></mediawiki>", "broken XML"),
        (OPENING + "<page>", "cut off"),
        (OPENING + "<page><revision><text>A</text></revision></page></mediawiki>", "no valid id"),
    ],
)
def test_bad_xml_is_named(tmp_path: Path, content: str, cause: str) -> None:
    (fault,) = results(written(tmp_path / "a.xml", content))
    assert isinstance(fault, Fault) and cause in fault.cause
