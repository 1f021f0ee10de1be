import pytest

from afcs_store.db.core import queue
from afcs_store.db.write import results
from afcs_store.db.write.results import Outcome
from afcs_store.synthesis.records import STAGES, Extraction
from afcs_store.workers import work
from tests.stores import biographies, dump, execute, write_records

EVERYTHING = queue.Scope(list(STAGES), ["afcs"])
LAPSE = "UPDATE afcs.tasks SET lease_until = now() - interval '1 second' WHERE state = 'running'"


@pytest.fixture(autouse=True)
def three_tasks(store, tmp_path):
    store.ingest(write_records(tmp_path / "three.jsonl", biographies(3)))
    execute(store, "UPDATE afcs.tasks SET jobs = 1")


def claim(store, jobs, held=()):
    """A short lease also ends the grace that a server gives when it has just started."""
    with store.database.begin() as connection:
        claims = queue.claim(connection, EVERYTHING, jobs, 0.001, held)
    execute(store, "UPDATE afcs.tasks SET lease_until = 'infinity' WHERE state = 'running'")
    return claims


def test_a_claim_skips_the_tasks_that_another_is_claiming(store):
    with store.database.begin() as first, store.database.begin() as second:
        ours = queue.claim(first, EVERYTHING, 2, 60)
        theirs = queue.claim(second, EVERYTHING, 2, 60)
    assert [each.document_id for each in ours] == [1, 2]
    assert [each.document_id for each in theirs] == [3]


def test_a_claim_takes_no_more_tasks_than_give_it_the_jobs_wanted(store):
    execute(store, "UPDATE afcs.tasks SET jobs = 100")
    assert [each.document_id for each in claim(store, 150)] == [1, 2]


def test_later_stages_are_claimed_first(store, put):
    work(store, stages=["extract"])
    put("Rome lies in Italy.", id="later", drain=False)
    store.redo("extract", "source_id = '0'")
    assert [each.stage for each in claim(store, 99)] == ["verify", "verify", "extract", "extract"]


def test_a_lapsed_task_goes_to_another_worker_at_the_cost_of_an_attempt(store, select):
    first = claim(store, 3)
    assert claim(store, 3) == []
    execute(store, LAPSE)
    second = claim(store, 3)
    assert [each.task_id for each in second] == [each.task_id for each in first]
    assert select("SELECT attempts FROM tasks") == [2, 2, 2]
    with store.database.begin() as connection:
        assert queue.renew(connection, first + second[:1], 60) == {second[0]: 0}


def test_a_worker_does_not_take_its_own_tasks_for_lapsed(store, select):
    held = claim(store, 3)
    execute(store, LAPSE)
    assert claim(store, 3, held) == []
    assert select("SELECT DISTINCT state, attempts FROM tasks") == [("running", 1)]


def test_a_heartbeat_keeps_a_task_from_lapsing(store):
    held = claim(store, 3)
    execute(store, LAPSE)
    with store.database.begin() as connection:
        queue.renew(connection, held[:1], 600)
    assert [each.document_id for each in claim(store, 3)] == [2, 3]


@pytest.mark.parametrize("error", [None, "a late error"])
def test_a_stale_token_writes_nothing(store, error):
    [stale] = claim(store, 1)
    execute(store, LAPSE)
    claim(store, 3)
    before = dump(store)
    spent = {"standin": {"calls": 1, "prompt_tokens": 9, "output_tokens": 9}}
    outcome = Outcome(stale, 1, [Extraction(1, b"context")], spent, error=error)
    with store.database.begin() as connection:
        assert results.commit(connection, stale.token, [outcome]) == []
    assert dump(store) == before


def test_the_last_attempts_run_alone_and_only_the_killer_fails(store, select):
    for _ in range(queue.ALONE_FROM - 1):
        earlier = claim(store, 3)
        execute(store, LAPSE)
    assert claim(store, 3, held=[earlier[0]._replace(task_id=0)]) == []
    for _ in range(queue.ALONE_FROM, queue.MAX_ATTEMPTS + 1):
        [killer] = claim(store, 3)
        assert killer.runs_alone
        execute(store, LAPSE)
    assert work(store, lease=1).failed_tasks == 1
    [(document_id, state, error)] = select("SELECT document_id, state, error FROM tasks")
    assert (document_id, state) == (killer.document_id, "failed")
    assert "worker died" in error
    assert select("SELECT DISTINCT document_id FROM samples ORDER BY 1") == [2, 3]


def test_an_edit_gives_a_failed_task_new_attempts(store, put, select):
    execute(store, "UPDATE afcs.tasks SET state = 'failed', attempts = 3")
    put("Rome lies in Italy.", id="0", drain=False)
    states = select("SELECT state, attempts FROM tasks ORDER BY document_id")
    assert states == [("pending", 0), ("failed", 3), ("failed", 3)]
