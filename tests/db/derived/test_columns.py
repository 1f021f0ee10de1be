"""The columns that code derives, as the views show them."""

from datetime import date
from functools import partial

import pytest
from msgspec.structs import replace

from afcs_store.db.derived.columns import column_of
from afcs_store.document.tree import Link
from afcs_store.sources.record import Parsed, Redirect, Skip
from afcs_store.workers import work
from tests.ingest.pages import revision
from tests.stores import ARTICLE

ENTITY = "SELECT DISTINCT value_entity FROM facts WHERE value = 'Leeds'"


def linked(number, target):
    """Ada Brook's page, in which Leeds is a link."""
    record = revision(1, number, ARTICLE, title="Ada Brook")
    document = record.parse().document
    start = document.text.index("Leeds")
    links = (Link(start, start + 5, target),) if target else ()
    return replace(record, parse=partial(Parsed, replace(document, links=links)))


def redirect(number, title, target):
    skip = partial(Skip, "redirect", redirect=Redirect(title, target))
    return replace(revision(2, number), parse=skip)


@pytest.fixture
def article(store):
    store.ingest_records([linked(1, "Leeds (city)")])
    work(store)


def test_a_fact_has_its_typed_value_entities_and_cell(article, select):
    columns = "value_date, date_precision, subject_entity, row_index, column_index"
    born = select(f"SELECT {columns} FROM facts WHERE value = '3 May 1921'")
    assert born == [(date(1921, 5, 3), "day", "Ada Brook", 0, 1)]
    assert select("SELECT max(value_number) FROM facts WHERE statement LIKE '%employs%'") == [310]
    assert select(ENTITY) == ["Leeds (city)"]


def test_a_date_before_christ_is_stored(put, select):
    put("| Infobox | Rome |\n| --- | --- |\n| Founded | 753 BC |")
    assert select("SELECT value_date::text FROM facts") == ["0753-01-01 BC"]


def test_an_edit_renumbers_rows_and_only_new_facts_have_its_revision(store, article, select):
    edited = ARTICLE.replace("| 2001 |", "| 1999 | Old Pier | Vera |\n| 2001 |")
    store.ingest_records([revision(1, 2, edited, title="Ada Brook")])
    work(store)
    roles = """
        SELECT value, row_index, revision_id FROM facts
        WHERE section_type = 'table' AND column_index = 2 ORDER BY row_index
    """
    assert select(roles) == [("Vera", 0, 2), ("Nora", 1, 1), ("Edith", 2, 1), ("Clara", 3, 1)]


def test_relinking_costs_no_call_and_a_rollback_takes_the_links_back(store, article, select):
    for number, target in enumerate(("Leeds, Kent", None, "Leeds (city)"), 2):
        store.ingest_records([linked(number, target)])
        assert (select(ENTITY), work(store).calls) == ([target], 0)
    store.ingest_records([revision(1, 9, "Blanked.", title="Ada Brook")])
    store.rollback("Ada Brook")
    assert select(ENTITY) == ["Leeds (city)"]


def test_entities_follow_a_redirect_whenever_it_comes(store, article, select):
    store.ingest_records([redirect(1, "Leeds (city)", "Leeds")])
    assert select(ENTITY) == ["Leeds"]
    store.ingest_records([redirect(2, "Leeds (city)", "City"), revision(3, 1, title="City")])
    store.redo("extract")
    work(store)
    assert select(ENTITY) == ["City"]
    of_city = "SELECT title FROM entities WHERE document_id IN (SELECT max(id) FROM documents)"
    assert sorted(select(of_city)) == ["City", "Leeds (city)"]
    store.ingest_records([revision(2, 3, title="Leeds (city)")])
    assert select(ENTITY) == ["Leeds (city)"]


def test_a_wikidata_id_outlasts_a_revision_in_a_format_that_has_none(store, select):
    record = revision(1, 1)
    known = replace(record.parse().document, wikidata_id="Q220")
    store.ingest_records([replace(record, parse=partial(Parsed, known)), revision(1, 2)])
    assert select("SELECT wikidata_id FROM entities") == ["Q220"]


@pytest.mark.parametrize(
    ("value", "evidence", "column"),
    [
        ("3", "Ormby | 3", 1),
        ("3", "Ormby | 3 | 3", 2),
        ("Ormby", "Ormby | 3", 0),
        ("won", "W", 3),
        ("won", "Ormby | 3 | 3 | W", None),
    ],
)
def test_a_value_is_in_the_cell_where_its_evidence_ends_or_begins(value, evidence, column):
    row = "| Ormby | 3 | 3 | W |"
    start = row.index(evidence)
    assert column_of(row, value, start, start + len(evidence)) == column
