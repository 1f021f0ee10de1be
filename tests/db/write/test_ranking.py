"""An expression on the documents decides which of them workers take first."""

import pytest

from afcs_store import UsageError
from afcs_store.db.core import queue
from afcs_store.workers import work
from tests.stores import biography, dump

VIEWS = "(metadata ->> 'views')::int"


def pages(**views):
    return [{"id": id, "title": id, "text": biography(1), "views": n} for id, n in views.items()]


@pytest.fixture(autouse=True)
def documents(store):
    store.ingest_records(pages(a=5, b=None, c=90, d=20))


@pytest.fixture
def order(store, select):
    def order():
        """The titles, as a worker would claim them."""
        with store.database.connect() as connection, connection.begin() as transaction:
            scope = queue.Scope(list(queue.TASK_STAGES), ["afcs"])
            claims = queue.claim(connection, scope, jobs=1000, lease=60)
            transaction.rollback()
        titles = dict(select("SELECT id, title FROM documents"))
        return "".join(titles[claim.document_id] for claim in claims)

    return order


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (VIEWS, "cdab"),
        (f"-{VIEWS}", "adcb"),
        ("metadata -> 'views'", "cdab"),
        ("metadata ->> 'views'", "cdab"),
        ("title LIKE 'd%' -- a comment", "dabc"),
        ("NULL", "abcd"),
    ],
)
def test_the_highest_goes_first(afcs, order, expression, expected):
    afcs("prioritize", "length(text) * id")
    afcs("prioritize", expression)
    assert order() == expected


def test_it_holds_for_later_stages_documents_and_annotations(store, order, tmp_path):
    assert store.prioritize(VIEWS) == 3
    store.ingest_records(pages(e=50, f="many"))
    assert order() == "cedabf"
    (tmp_path / "views.csv").write_text("title,views\nb,70\n")
    store.annotate("views.csv")
    work(store, stages=["extract"])
    assert order() == "cbedaf"


def test_a_budget_buys_the_highest(store, select):
    store.prioritize(VIEWS)
    work(store, max_tokens=1, concurrency=1)
    assert select("SELECT DISTINCT title FROM facts") == ["c"]


@pytest.mark.parametrize(
    "expression",
    ["nonsense", "title", "1 / (id - 3)", "nextval('afcs.facts_id_seq')", "1); DELETE FROM x; --"],
)
def test_a_bad_expression_changes_nothing(store, expression):
    store.prioritize(VIEWS)
    before = dump(store)
    with pytest.raises(UsageError):
        store.prioritize(expression)
    assert dump(store) == before
