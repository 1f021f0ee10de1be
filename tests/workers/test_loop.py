import signal
import threading
import time

import pytest

from afcs_store import Store, UsageError
from afcs_store.db.server import embedded
from afcs_store.sources import read
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers import work
from tests.stores import (
    ARTICLE,
    assert_settled,
    biographies,
    biography,
    contents,
    execute,
    wait_until,
    write_records,
)

RUNNING = "SELECT attempts FROM tasks WHERE state = 'running'"


@pytest.fixture
def pages(store, tmp_path):
    path = write_records(tmp_path / "pages.jsonl", biographies(8) | {"long": ARTICLE})
    store.ingest(path)
    return path


@pytest.fixture
def reference(pages, empty_database_url, model):
    """What one worker makes of the pages when nothing disturbs it, and at what cost."""
    with Store(empty_database_url) as other:
        other.ingest(pages)
        report = work(other)
        model.requests.clear()
        return contents(other), report


def test_several_workers_make_what_one_makes_and_ask_nothing_twice(
    store, reference, model, background, select
):
    workers = [background(work, store, concurrency=2) for _ in range(3)]
    calls = sum(worker.result().calls for worker in workers)
    expected, alone = reference
    assert contents(store) == expected
    assert calls == alone.calls == select("SELECT sum(calls) FROM usage")[0]
    assert len(select("SELECT DISTINCT worker FROM afcs.usage")) > 1
    assert_settled(store)


def test_a_killed_worker_loses_nothing(store, reference, model, spawn, select):
    model.hold = lambda prompt: "1503" in prompt
    worker = spawn("work", "--lease", 1)
    wait_until(lambda: model.held)
    worker.kill()
    worker.wait()
    assert set(select(RUNNING)) == {1}
    model.hold = None
    assert work(store, lease=1).failed_tasks == 0
    assert contents(store) == reference[0]


@pytest.mark.parametrize(
    ("number", "options", "status"), [(signal.SIGTERM, [], 0), (signal.SIGINT, ["--drain"], 1)]
)
def test_a_signal_keeps_what_is_done_and_hands_the_rest_back(
    put, model, spawn, select, number, options, status
):
    put(ARTICLE, drain=False)
    model.hold = lambda prompt: "Dun Archive" in prompt or "Northern Stones" in prompt
    worker = spawn("work", "--concurrency", 1, *options)
    wait_until(lambda: model.held)
    worker.send_signal(number)
    output, errors = worker.communicate()  # with the model still holding its replies
    assert (worker.returncode, errors) == (status, "")
    assert "Stopped by a signal" in output
    assert select("SELECT stage, state, attempts FROM tasks") == [("extract", "pending", 0)]
    assert select("SELECT id FROM facts WHERE evidence LIKE '%Leeds%'")


def test_a_server_that_is_not_there_at_the_start_costs_no_attempt(pages, model, afcs, select):
    model.go_down()
    assert model.url in afcs("work", "--drain", status=1).stderr
    assert select("SELECT DISTINCT state, attempts FROM tasks") == [("pending", 0)]
    model.come_up()


def test_a_later_outage_is_waited_out(store, reference, model, background, select, caplog):
    model.hold = lambda prompt: "1503" in prompt
    worker = background(work, store, lease=1)
    wait_until(lambda: model.held)
    model.go_down()
    wait_until(lambda: model.url in caplog.text)
    model.hold = None
    assert max(select("SELECT attempts FROM tasks")) == 1
    model.come_up()
    assert (worker.result().failures, worker.result().failed_tasks) == (0, 0)
    assert contents(store) == reference[0]


def test_a_restart_of_postgres_costs_no_attempt_and_no_call(
    model, background, tmp_path, monkeypatch, caplog
):
    monkeypatch.delenv("AFCS_DATABASE_URL")
    home = tmp_path / "home"
    try:
        with Store(home=home) as store:
            store.ingest(write_records(tmp_path / "two.jsonl", biographies(2)))
            model.hold = lambda prompt: "1501" in prompt
            worker = background(work, store, lease=1)
            wait_until(lambda: model.held)
            embedded.stop(home)
            wait_until(lambda: "Waiting for the database" in caplog.text)
            time.sleep(1)  # so that the lease has surely run out
            embedded.start(home)
            wait_until(lambda: list(store.sql("SELECT FROM afcs.tasks WHERE lease_until > now()")))
            assert max(store.sql("SELECT attempts FROM tasks")) == (1,)
            model.hold = None
            report = worker.result()
            assert list(store.sql("SELECT sum(calls) FROM usage")) == [(report.calls,)]
            assert_settled(store)
    finally:
        embedded.stop(home)


def test_one_slow_reply_holds_up_no_other_document(store, pages, model, background, select):
    model.hold = lambda prompt: prompt == model.prompts()[0]
    worker = background(work, store, concurrency=2)
    wait_until(lambda: select("SELECT document_id FROM tasks") == [1])
    assert len(select("SELECT DISTINCT document_id FROM samples")) == 8
    model.hold = None
    worker.result()


def test_a_commit_that_waits_for_a_lock_holds_up_no_claim(store, pages, model, background):
    with store.database.begin() as connection:
        connection.exec_driver_sql("SELECT FROM afcs.documents FOR NO KEY UPDATE")
        worker = background(work, store, concurrency=1)
        wait_until(lambda: any("1507" in prompt for prompt in model.prompts()))
    worker.result()
    assert_settled(store)


def test_the_calls_in_flight_fill_the_concurrency_and_no_more(store, pages, model, background):
    model.hold = lambda prompt: "Leeds" in prompt
    worker = background(work, store, concurrency=5)
    wait_until(lambda: len(model.held) >= 5)
    time.sleep(0.3)
    assert len(model.held) == 5
    model.hold = None
    worker.result()


@pytest.mark.parametrize("stage", ["extract", "verify", "generate"])
def test_what_gets_no_usable_reply_is_visible_and_can_be_retried(
    store, put, model, afcs, select, stage
):
    put("Rome lies in Italy.\n\n## Later\n\nThe Dun Archive closed in 1999.", drain=False)
    earlier = ["extract", "verify", "generate"]
    if stage != "extract":
        work(store, stages=earlier[: earlier.index(stage)])
    model.tamper = lambda body, reply: "" if "Dun" in body["messages"][-1]["content"] else reply
    assert "afcs retry" in afcs("work", "--drain", status=1).stderr
    assert select("SELECT id FROM samples WHERE text LIKE '%Italy%'")
    assert select("SELECT DISTINCT stage, text LIKE '%1999%' FROM failures") == [(stage, True)]
    assert "Failures" in afcs("status").stdout
    model.tamper = None
    assert store.retry() > 0
    afcs("work", "--drain")
    assert select("SELECT id FROM samples WHERE text LIKE '%1999%'")
    assert select("SELECT text FROM failures") == []
    assert store.retry() == 0


def test_a_task_that_raises_fails_alone_and_can_be_retried(store, pages, select, monkeypatch):
    ask = ModelSession.ask

    def faulty(session, prompt, values, **options):
        if "1503" in str(values):
            raise ValueError("a bug")
        return ask(session, prompt, values, **options)

    with monkeypatch.context() as patch:
        patch.setattr(ModelSession, "ask", faulty)
        assert work(store).failed_tasks == 1
    failed = select("SELECT document_id, state, attempts, error FROM tasks")
    assert failed == [(4, "failed", 4, "ValueError('a bug')")]
    assert store.retry() == 1
    work(store)
    assert_settled(store)


def test_a_result_that_cannot_be_stored_fails_its_own_task_only(store, pages, select):
    execute(store, "ALTER TABLE afcs.facts ADD CHECK (value <> '1503')")
    assert work(store).failed_tasks == 1
    assert select("SELECT document_id FROM tasks WHERE error LIKE '%could not be stored%'") == [4]
    assert len(select("SELECT DISTINCT document_id FROM samples")) == 8


def test_calls_are_kept_only_on_request(store, put, select):
    put(biography(1))
    assert select("SELECT id FROM calls") == []
    put(biography(2), id="2", drain=False)
    report = work(store, keep_calls=True)
    assert len(select("SELECT id FROM calls")) == report.calls
    messages, reply = select("SELECT messages, reply FROM calls WHERE prompt = 'extract'")[0]
    assert "Leeds in 1502" in messages[-1]["content"]
    assert "Leeds" in reply


def test_a_worker_for_one_stage_drains_that_stage_only(pages, afcs, select):
    afcs("work", "--drain", "--stage", "generate")
    assert select("SELECT stage FROM usage") == []
    afcs("work", "--drain", "--stage", "extract")
    assert select("SELECT DISTINCT stage FROM tasks") == ["verify"]
    assert select("SELECT DISTINCT status FROM facts") == ["pending"]


def test_a_worker_for_a_later_stage_waits_for_one_on_an_earlier(
    store, put, model, background, select
):
    put(biography(1), drain=False)
    model.hold = lambda prompt: "Leeds" in prompt
    background(work, store, stages=["extract"])
    wait_until(lambda: model.held)
    polled = threading.Event()
    later = background(work, store, lambda _: polled.set(), stages=["verify", "generate"])
    wait_until(lambda: polled.is_set() or later.done())
    model.hold = None
    assert later.result().samples > 0
    assert_settled(store)


def test_a_drain_waits_for_an_ingest(store, tmp_path, background, select):
    polls = []

    def late_records():
        wait_until(lambda: len(polls) > 1)
        yield from read([str(write_records(tmp_path / "late.jsonl", biographies(2)))])

    ingest = background(store.ingest_records, late_records())
    wait_until(lambda: select("SELECT id FROM afcs.ingests"))
    assert work(store, polls.append).facts > 0
    assert ingest.result().new == 2
    assert_settled(store)


def test_a_budget_stops_near_its_mark_and_a_later_run_ends_the_same(store, reference, select):
    expected, whole = reference
    budget = (whole.prompt_tokens + whole.output_tokens) // 3
    first = work(store, max_tokens=budget)
    assert first.stopped_by == "budget"
    assert budget <= first.prompt_tokens + first.output_tokens <= 1.15 * budget
    assert select("SELECT DISTINCT state, attempts FROM tasks") == [("pending", 0)]
    assert select("SELECT sum(calls) FROM usage") == [first.calls]
    second = work(store, max_tokens=10 * budget)
    assert second.stopped_by is None
    assert first.calls + second.calls == whole.calls
    assert contents(store) == expected


def test_a_small_budget_buys_whole_documents_and_not_the_first_stage_of_all(
    store, select, tmp_path
):
    store.ingest(write_records(tmp_path / "pages.jsonl", biographies(6)))
    each = work(store).tokens / 6
    store.ingest(write_records(tmp_path / "pages.jsonl", biographies(106)))
    assert work(store, max_tokens=round(20 * each)).stopped_by == "budget"
    [waiting] = select("SELECT count(*) FROM tasks")
    assert 100 - waiting >= 15


@pytest.mark.parametrize(
    "options", [{"stages": "verify"}, {"concurrency": 0}, {"max_token": 5}, {"recipes": ["best"]}]
)
def test_a_wrong_option_is_refused(store, options):
    with pytest.raises(UsageError):
        work(store, **options)
