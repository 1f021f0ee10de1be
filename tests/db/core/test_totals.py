"""The totals equal what counting the rows gives, whatever has happened to the store."""

import random
from collections import Counter

import pytest

from afcs_store.db.core import totals
from afcs_store.workers import work
from tests.db.core.test_reconcile import random_edit
from tests.stores import ARTICLE, biographies, execute, write_records

COUNTED = """
    WITH supported AS (
        SELECT f.*, count(*) OVER (PARTITION BY f.document_id, f.recipe) AS density,
               ARRAY(SELECT format FROM sample_facts JOIN samples ON id = sample_id
                     WHERE fact_id = f.id) AS formats
        FROM facts f WHERE status = 'supported'
    )
    SELECT recipe, measure, by, name, count(*) FROM supported,
    LATERAL (VALUES
        ('supported', true), ('covered', formats <> '{}'), ('in_passages', 'qa' <> ANY(formats))
    ) measures (measure, holds),
    LATERAL (VALUES
        ('section_type', section_type), ('value_type', value_type),
        ('density', CASE WHEN density < 20 THEN '1-19' WHEN density < 100 THEN '20-99'
                         ELSE '100+' END)
    ) groups (by, name)
    WHERE holds GROUP BY 1, 2, 3, 4
    UNION ALL SELECT name, 'missed', 'section_type', u.section_type, count(*)
              FROM documents d CROSS JOIN unnest(recipes) name
              JOIN units u ON u.document_id = d.id JOIN afcs.segments s ON s.unit_id = u.id
              LEFT JOIN (facts f JOIN afcs.facts own USING (id))
                  ON own.segment_id = s.id AND f.recipe = name
              WHERE f.id IS NULL OR f.status NOT IN ('supported', 'rejected') GROUP BY 1, 4
    UNION ALL SELECT '', 'documents', 'all', 'all', count(*) FROM documents
    UNION ALL SELECT recipe, 'facts', 'status', status, count(*) FROM facts GROUP BY 1, 4
    UNION ALL SELECT recipe, 'samples', 'format', format, count(*) FROM samples GROUP BY 1, 4
    UNION ALL SELECT recipe, 'tokens', 'format', format, sum(tokens) FROM samples GROUP BY 1, 4
    UNION ALL SELECT recipe, 'tasks', stage, state, count(*) FROM tasks GROUP BY 1, 3, 4
    UNION ALL SELECT recipe, 'jobs', stage, 'left', sum(jobs) FROM afcs.tasks
              WHERE state <> 'failed' GROUP BY 1, 3
    UNION ALL SELECT recipe, 'failures', stage, split_part(error, ': ', 1), count(*) FROM failures
              GROUP BY 1, 3, 4
"""
# The rest is history, which no rows remain to be counted for. One statement, so one snapshot.
BOTH = f"""
    SELECT true, * FROM totals WHERE measure NOT IN ('drops', 'made') AND name <> 'done'
        AND (measure <> 'missed' OR by = 'section_type')
    UNION ALL SELECT false, * FROM ({COUNTED}) counted WHERE count > 0
"""
COVERAGE = """
    SELECT document_id, recipe, section_type, count(*),
           count(*) FILTER (WHERE id IN (SELECT fact_id FROM sample_facts))
    FROM facts WHERE status = 'supported' GROUP BY 1, 2, 3
"""


def assert_exact(store):
    rows = list(store.sql(BOTH))
    kept = {row[1:] for row in rows if row[0]}
    assert kept == {row[1:] for row in rows if not row[0]}
    differing = f"""
        (TABLE coverage EXCEPT ALL {COVERAGE}) UNION ALL ({COVERAGE} EXCEPT ALL TABLE coverage)
    """
    assert list(store.sql(differing)) == []
    return {measure for _, measure, *_ in kept}


@pytest.mark.parametrize("seed", range(2))
def test_the_totals_stay_exact_through_all_that_can_happen(store, put, model, background, seed):
    lots = random.Random(seed)
    versions = {id: [ARTICLE] for id in "ab"}
    workers = []

    def edit(**options):
        id = lots.choice("ab")
        versions[id].append(random_edit(lots, versions[id]))
        put(versions[id][-1], id=id, drain=False, **options)

    def reject(view):
        where = f"id % 7 = {lots.randrange(7)}"
        store.reject(view, where=where)
        if lots.random() < 0.5:
            assert_exact(store)
            store.reject(view, where=where, undo=True)

    def work_badly():
        model.tamper = lambda body, reply: "" if len(reply) % 3 == 0 else reply
        work(store)
        model.tamper = None

    actions = [
        *[edit] * 4,
        lambda: edit(dry_run=True),
        lambda: edit(recipes=["afcs-paper"]),
        lambda: reject("facts"),
        lambda: reject("samples"),
        lambda: store.redo(lots.choice(["extract", "verify", "generate"]), "source_id = 'a'"),
        lambda: store.remove(where=f"source_id = '{lots.choice('ab')}'"),
        lambda: work(store, max_tokens=lots.randrange(8000)),
        lambda: workers.append(background(work, store)),
        lambda: work(store),
        store.prune,
        store.repair,
        store.retry,
    ]
    for id in versions:
        put(ARTICLE, id=id, drain=False)
    measures = assert_exact(store)
    for action in [work_badly, *lots.sample(actions * 2, 2 * len(actions))]:
        action()
        measures |= assert_exact(store)
    for worker in workers:
        worker.result()
    assert_exact(store)
    assert {"facts", "in_passages", "tokens", "tasks", "jobs", "failures"} <= measures


def test_tasks_are_counted_however_they_change(store, tmp_path):
    store.ingest(write_records(tmp_path / "pages.jsonl", biographies(4)))
    for sql in (
        "UPDATE afcs.tasks SET state = 'failed', error = 'x' WHERE id = 1",
        "UPDATE afcs.tasks SET stage = 'verify', jobs = 9 WHERE id > 2",
        "DELETE FROM afcs.tasks WHERE id = 4",
    ):
        execute(store, sql)
        assert "tasks" in assert_exact(store)


def test_writers_of_one_total_do_not_wait_for_each_other(store):
    key = ("afcs", "made", "table", "facts")
    for _ in range(3):
        with store.database.begin() as first, store.database.begin() as second:
            second.exec_driver_sql("SET LOCAL lock_timeout = '5s'")
            totals.add(first, {key: 1})
            totals.add(second, {key: 10})
    with store.database.begin() as connection:
        assert totals.read(connection).of("made", "table") == Counter(facts=33)
    assert execute(store, "SELECT slot >> 32 FROM afcs.totals ORDER BY 1") == [(0,), (1,)]


@pytest.mark.parametrize("shift", [-100, 100])
def test_a_slot_takes_its_counts_along_when_the_clock_moves(store, shift):
    facts, samples = (("afcs", "made", "table", name) for name in ("facts", "samples"))
    with store.database.begin() as connection:
        totals.add(connection, {facts: 1, samples: 2})
    execute(store, f"UPDATE afcs.totals SET slot = slot + {shift}")
    with store.database.begin() as connection:
        totals.add(connection, {facts: 10})
    rows = execute(store, "SELECT slot, name, count FROM afcs.totals ORDER BY name")
    assert [row[1:] for row in rows] == [("facts", 11), ("samples", 2)]
    assert rows[0][0] == rows[1][0]
