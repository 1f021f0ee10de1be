"""The benchmarks' filler makes copies that the product takes for documents of its own."""

from afcs_store.workers import work
from benchmarks.scale import fill
from tests.db.core.test_totals import assert_exact
from tests.stores import ARTICLE, assert_settled


def test_a_copy_is_settled_and_an_edit_costs_it_what_it_costs_the_original(
    store, put, select, database_url
):
    put(ARTICLE)
    fill.grow(database_url, 3 * fill.count_facts(database_url))
    assert select("SELECT count(DISTINCT text) = count(*) FROM samples") == [True]
    assert_exact(store)
    assert_settled(store)
    documents = select("SELECT source_id, title, text FROM documents ORDER BY id")
    assert [title for _, title, _ in documents] == ["Ada Brook", "Ada Brook 2", "Ada Brook 3"]
    jobs = []
    for id, title, text in documents:
        put(text.replace("Nora", "Vera"), title=title, id=id, drain=False)
        jobs.append(select("SELECT count FROM totals WHERE measure = 'jobs' AND name = 'left'"))
        assert select("SELECT id FROM facts WHERE status = 'pending'") == []
        plans = select("SELECT count(*) FROM plans")
        work(store)
        assert select("SELECT count(*) FROM plans") == plans
    assert jobs == [[1]] * 3
