"""The embed stage: off until asked for, then kept up, with one model."""

import signal

import psycopg
import pytest
from aiohttp import web

from afcs_store import Store
from afcs_store.db.vectors import embed_tasks, embeddings
from afcs_store.errors import AfcsError
from afcs_store.workers import embedding, work
from tests.standin.embeddings import vector
from tests.stores import ARTICLE, biographies, execute, wait_until, write_records

UNEMBEDDED = "SELECT id FROM facts EXCEPT SELECT fact_id FROM fact_embeddings"
TASKS = "SELECT stage, state, attempts FROM tasks"


def refusing(status, word=": "):
    def tamper(texts, reply):
        return web.Response(status=status) if any(word in text for text in texts) else reply

    return tamper


def test_it_is_off_until_asked_for_and_needs_no_pgvector(put, server, select):
    put(ARTICLE)
    assert server.texts == select(TASKS) == select("TABLE embedder") == []
    assert select("SELECT extname FROM pg_extension WHERE extname = 'vector'") == []


def test_each_fact_gets_its_own_vector_once(store, afcs, server, select, tmp_path, monkeypatch):
    monkeypatch.setattr(embed_tasks, "DOCUMENTS_PER_TRANSACTION", 3)
    monkeypatch.setattr(embedding, "FACTS_PER_CLAIM", 9)
    monkeypatch.setattr(embedding, "FACTS_PER_COMMIT", 5)
    store.ingest(write_records(tmp_path / "in.jsonl", biographies(8)))
    work(store)
    texts = dict(select("SELECT id, title || ': ' || statement FROM facts"))
    assert f"Embedded {len(texts)} facts." in afcs("work", "--stage", "embed", "--drain").stdout
    assert sorted(server.facts) == sorted(texts.values())
    for id, stored in select("SELECT fact_id, embedding::real[] FROM fact_embeddings"):
        length = sum(value**2 for value in vector(texts[id])) ** 0.5
        assert stored == pytest.approx([value / length for value in vector(texts[id])], abs=1e-3)
    tokens = sum(len(text.split()) for text in texts.values())
    assert select("SELECT prompt_tokens FROM usage WHERE stage = 'embed'") == [tokens]
    assert select(UNEMBEDDED) == select(TASKS) == []


def test_any_worker_keeps_it_up_and_a_revert_is_free(put, embed, server, select, find):
    put(ARTICLE)
    embed()
    server.texts.clear()
    put(ARTICLE.replace("900 maps", "950 maps"))
    assert server.facts and all("950" in text for text in server.facts)
    assert select(UNEMBEDDED) == select(TASKS) == []
    assert not any("900" in statement for statement in find("900 maps", limit=100))
    server.texts.clear()
    put(ARTICLE)
    assert server.facts == []
    assert "900" in find("900 maps")[0]


def test_pruning_takes_the_vectors_of_retired_facts(put, embed, store, select):
    put(ARTICLE)
    embed()
    put("Ada Brook was born in Leeds in 1921.")
    store.prune()
    assert select("SELECT count(*) FROM fact_embeddings") == select("SELECT count(*) FROM facts")


def test_the_model_is_pinned_until_it_is_replaced(put, embed, server, select, find):
    put(ARTICLE)
    count = embed(embed_model="one").embedded
    assert embed().embedded == embed(repin=True).embedded == 0
    with pytest.raises(AfcsError, match=r"embeds with two .* has pinned one .*--repin"):
        embed(embed_model="two")
    server.width = 16
    with pytest.raises(AfcsError, match=r"\(16 dimensions\).*\(384 dimensions\)"):
        embed()
    assert embed(embed_model="two", repin=True).embedded == count
    assert select("TABLE embedder") == [("two", 16)]
    assert select(UNEMBEDDED) == [] != find("staff")


def test_a_worker_with_another_model_does_the_rest_and_then_fails(put, embed, select):
    embed()
    put(ARTICLE, drain=False)
    with Store(embed_model="other") as other, pytest.raises(AfcsError, match="has pinned"):
        work(other)
    assert select(TASKS) == [("embed", "pending", 0)]
    assert select("SELECT count(*) FROM fact_embeddings") == [0] != select("TABLE samples")


def test_dropping_turns_it_off(put, embed, store, afcs, server, select, find):
    embed()
    put(ARTICLE, drain=False)
    work(store, stages=["extract", "verify", "generate"])
    afcs("embeddings", "drop", input="n\n", status=1)
    assert select(TASKS) == [("embed", "pending", 0)]
    afcs("embeddings", "drop", "--yes")
    put(ARTICLE.replace("900", "950"))
    assert select(TASKS) == server.facts == find("staff") == []
    assert embed().embedded > 0 and select(UNEMBEDDED) == []


def test_dropping_waits_for_a_writer_without_a_deadlock(put, embed, store, background):
    put(ARTICLE)
    embed()
    with store.database.begin() as connection:
        connection.exec_driver_sql("SELECT FROM afcs.facts")
        dropping = background(store.drop_embeddings)
        wait_until(lambda: execute(store, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert embeddings.pinned(connection)
    dropping.result()


@pytest.mark.parametrize("status", [400, 429])
def test_a_text_that_is_refused_fails_only_its_document(
    put, embed, store, server, select, status, monkeypatch
):
    monkeypatch.setattr("afcs_store.workers.engines.embedding.PAUSE", 0.001)
    put(ARTICLE)
    put("The Ferro Zeppelin flew in 1931.", "Ferro", id="2")
    server.tamper = refusing(status, "Ferro")
    assert embed().failed_tasks == 1
    assert select(f"SELECT DISTINCT title FROM facts WHERE id IN ({UNEMBEDDED})") == ["Ferro"]
    assert f"HTTP {status}" in select("SELECT error FROM tasks")[0]
    server.tamper = None
    store.retry()
    assert embed().failed_tasks == 0 and select(UNEMBEDDED) == []


def test_an_outage_is_waited_out(put, embed, server, select, background):
    put(ARTICLE)
    server.tamper = lambda texts, reply: web.Response(status=503) if server.facts else reply
    running = background(embed)
    wait_until(lambda: server.facts and server.texts[-5:] == ["Hello."] * 5)
    assert select(TASKS) == [("embed", "running", 1)]
    server.tamper = None
    assert running.result().embedded > 0 and select(UNEMBEDDED) == []


def test_the_paths_of_sog_outlive_an_outage_too(put, store, server, select):
    def away_for_a_while(texts, reply):
        return web.Response(status=503) if 2 < len(server.texts) < 8 else reply

    server.tamper = away_for_a_while
    put(ARTICLE, recipes=["sog"], drain=False)
    work(store, concurrency=1)
    assert len(server.texts) >= 8
    assert select(TASKS) == [] != select("TABLE samples")


def test_a_bad_setting_pins_nothing_and_costs_no_attempt(put, embed, server, select):
    put(ARTICLE)
    server.tamper = refusing(400, "")
    with pytest.raises(AfcsError, match="HTTP 400"):
        embed()
    assert select("TABLE embedder") == []
    server.tamper = refusing(401)
    with pytest.raises(AfcsError, match="AFCS_EMBED_API_KEY"):
        embed()
    assert select(TASKS) == [("embed", "pending", 0)]


def test_a_signal_hands_claims_back(put, spawn, server, select):
    put(ARTICLE)
    server.tamper = lambda texts, reply: web.Response(status=503) if server.facts else reply
    worker = spawn("work", "--stage", "embed")
    wait_until(lambda: server.facts)
    worker.send_signal(signal.SIGTERM)
    assert "Stopped by a signal" in worker.communicate(timeout=120)[0]
    assert select(TASKS) == [("embed", "pending", 0)]


def test_a_worker_that_lost_its_claim_writes_nothing(put, embed, store, server, select):
    put(ARTICLE)

    def take_away(texts, reply):
        if server.facts:
            execute(store, "UPDATE afcs.tasks SET state = 'failed', token = NULL")
        return reply

    server.tamper = take_away
    assert embed().embedded == 0
    assert server.facts and select("SELECT count(*) FROM fact_embeddings") == [0]


def test_a_server_without_pgvector_says_so_and_searches_words(put, embed, find, monkeypatch):
    put(ARTICLE)
    monkeypatch.setattr(embeddings, "_PGVECTOR", embeddings._PGVECTOR.replace("'vector'", "'no'"))
    with pytest.raises(AfcsError, match=r"needs pgvector 0\.8"):
        embed()
    assert find("museum")


def test_an_owner_who_is_no_superuser_is_told_what_to_ask_for(empty_database_url, server):
    with psycopg.connect(empty_database_url, autocommit=True) as admin:
        name = admin.info.dbname
        admin.execute(f"CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}")
        with Store(f"{empty_database_url}&user={name}") as store:
            with pytest.raises(AfcsError, match="superuser run CREATE EXTENSION vector"):
                work(store, stages=["embed"])
            admin.execute("CREATE EXTENSION vector")
            work(store, stages=["embed"])
            assert store.index_embeddings()
            assert list(store.search("anything")) == []
