"""The readers on real articles."""

import json
from pathlib import Path

import pytest

from afcs_store.document.tree import Document
from afcs_store.sources.record import Skip
from benchmarks import reading_quality as quality
from tests.sources.reading import documents, results, rows, texts


@pytest.fixture(scope="module")
def wikipedia(shared: Path) -> Path:
    return shared / "wikipedia"


@pytest.fixture(scope="module")
def pages(wikipedia: Path) -> dict[str, list[Document]]:
    return {folder.name: documents(folder) for folder in wikipedia.iterdir() if folder.is_dir()}


def titled(pages: list[Document], title: str) -> Document:
    return next(page for page in pages if page.title == title)


def test_every_format_leaves_almost_no_markup(pages: dict[str, list[Document]]) -> None:
    rates = {name: quality.leftover_markup(found).rate for name, found in pages.items()}
    assert max(rates.values()) < 0.002, rates


def test_few_sentences_of_the_2022_dump_have_holes(wikipedia: Path) -> None:
    dump = wikipedia / "mediawiki_xml" / "enwiki-2022-pages-articles.xml.bz2"
    assert quality.holes(documents(dump)).rate < 0.03


def test_gold_table_cells_are_in_their_rows(shared: Path) -> None:
    assert quality.missed_cells(shared / "gold" / "tables_wtq.jsonl").rate < 0.01


def test_finewiki_and_html_give_the_same_sentences(wikipedia: Path) -> None:
    assert quality.other_identity(wikipedia).rate < 0.05


def test_a_page_is_one_document_in_every_format(pages: dict[str, list[Document]]) -> None:
    formats = ("parsoid_html", "enterprise_html", "finewiki_derived")
    found = [titled(pages[name], "Angela Merkel") for name in formats]
    assert {(page.source, page.source_id, page.url, page.license) for page in found} == {
        ("enwiki", "72671", "https://en.wikipedia.org/wiki/Angela_Merkel", "CC-BY-SA-4.0")
    }


def test_finewikis_merged_labels_are_left_out(pages: dict[str, list[Document]]) -> None:
    def predecessors(name: str) -> set[tuple[str, ...]]:
        return {row for row in rows(titled(pages[name], "Angela Merkel")) if "Preceded by" in row}

    from_html = predecessors("enterprise_html")
    assert ("Minister for Women and Youth", "Preceded by", "Ursula Lehr") in from_html
    assert ("Chancellor of Germany", "Preceded by", "Gerhard Schröder") in from_html
    assert set() < predecessors("finewiki_derived") < from_html


@pytest.mark.parametrize("name", ["finewiki_derived", "parsoid_html"])
def test_a_career_is_read_and_navigation_is_not(
    pages: dict[str, list[Document]], name: str
) -> None:
    page = titled(pages[name], "Ciro Immobile")
    assert ("Senior career*", "2016–", "Team: Lazio · Apps: 256 · Gls: 166") in rows(page)
    assert "Serie B: 2011–12" in texts(page)
    assert "Chiellini 4" not in page.text
    table = next(unit for unit in page.units if "League / Goals" in unit.header)
    assert table.lead_in == "As of match played 19 January 2024"


def test_structured_contents_give_sections_infoboxes_and_tables(
    pages: dict[str, list[Document]],
) -> None:
    montreal = titled(pages["structured_contents"], "Montreal")
    assert ("Government", "Mayor", "Valérie Plante") in rows(montreal)
    assert ("History", "Pre-European contact") in {unit.section_path for unit in montreal.units}
    election = titled(pages["structured_contents"], "1980 United States presidential election")
    assert ("Ronald Reagan", "George H. W. Bush") in {unit.header for unit in election.units}


def test_a_disambiguation_page_is_skipped(wikipedia: Path) -> None:
    assert results(wikipedia / "parsoid_html" / "The_Futurist.html.gz") == [
        Skip("disambiguation page")
    ]


def test_every_reader_case_gives_its_result(shared: Path) -> None:
    folder = shared / "reader_cases"
    for case in json.loads((folder / "cases.json").read_text()):
        (document,) = documents(folder / case["file"])
        header = " ".join(name for unit in document.units for name in unit.header)
        assert all(text in document.text for text in case["text_has"]), case["kind"]
        assert not any(text in document.text for text in case["text_lacks"]), case["kind"]
        assert set(case.get("segments", ())) <= set(texts(document)), case["kind"]
        assert all(name in header for name in case.get("header", ())), case["kind"]
