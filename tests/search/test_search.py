"""Search finds current facts by words and by meaning, and fills its page."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from aiohttp import web
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from afcs_store.db.read import words
from afcs_store.errors import UsageError
from afcs_store.workers import work
from tests.stores import ARTICLE, biographies, execute, write_records

WITH_FIXTURES = settings(max_examples=40, suppress_health_check=list(HealthCheck))


def restate(store, statements):
    """Give the first facts these statements, whatever the stand-in would have written."""
    with store.database.begin() as connection:
        sql = "UPDATE afcs.facts SET statement = %s WHERE id = %s"
        connection.exec_driver_sql(sql, [(text, id) for id, text in enumerate(statements, 1)])


def test_words_need_no_embeddings(put, find, server):
    put(ARTICLE)
    assert "Museum" in find("How many maps does the museum hold?")[0]
    assert find("zeppelin") == find("the of") == []
    assert server.texts == []


def test_a_rare_word_counts_for_more_than_a_common_one(put, store, find):
    put(ARTICLE)
    restate(store, [*["A river."] * 12, "A zeppelin.", "A long river with a zeppelin."])
    for _ in ("counted", "then from the planner's statistics"):
        assert find("river zeppelin", "id", limit=3) == [14, 13, 1]
        execute(store, "ANALYZE")


def test_the_statistics_tell_common_words_apart_beyond_the_count(put, store, find, monkeypatch):
    put(ARTICLE)
    restate(store, [*["A river."] * 12, *["A zeppelin."] * 4])
    monkeypatch.setattr(words, "_FREQUENCIES", words._FREQUENCIES.replace(str(words.COUNTED), "2"))
    execute(store, "ANALYZE")
    assert find("river zeppelin", limit=1) == ["A zeppelin."]


def test_other_languages_and_spellings_are_found(put, store, find):
    put(ARTICLE)
    found_by = {
        "Москва — «столица» России.": "СТОЛИЦА",
        "Gödel’s Vorträge waren 1914–18.": "godel",
        "Zurich has an input/output <tram>.": "Zürich",
        "東京は日本の首都です。": "首都",
        "서울은 한국의 수도이다.": "서울",
        "दिल्ली भारत की राजधानी।": "राजधानी",
        "กรุงเทพเป็นเมืองหลวง": "เมืองหลวง",
    }
    restate(store, found_by)
    assert {find(query)[0]: query for query in found_by.values()} == found_by
    assert find("output", "id") == find("tram", "id") == [3]


def test_meaning_finds_what_shares_no_word(put, embed, find):
    put(ARTICLE)
    assert find("staff") == []
    embed()
    assert "employs" in find("staff")[0]
    assert find("staff", words_only=True) == []


def test_a_fact_that_waits_for_its_vector_is_found_by_its_words(put, embed, store, find):
    put(ARTICLE)
    embed()
    put("The Ferro Zeppelin flew in 1931.", "Ferro", id="2", drain=False)
    work(store, stages=["extract"])
    assert find("zeppelin", "title")[0] == "Ferro"


@pytest.mark.parametrize("way", ["words", "vectors", "index"])
def test_filters_and_retired_facts_leave_no_page_short(way, store, embed, put, find, tmp_path):
    """Hundreds of better matches are retired or filtered out, more than a scan will look at."""
    old = {id: f"{text} {text.replace('Ada', 'Eve')}" for id, text in biographies(40).items()}
    store.ingest(write_records(tmp_path / "old.jsonl", old))
    put(ARTICLE, id="kept")
    if way != "words":
        embed()
    if way == "index":
        store.index_embeddings()
        name = execute(store, "SELECT current_database()")[0][0]
        execute(store, f"ALTER DATABASE {name} SET hnsw.max_scan_tuples = 1")
        store.database.dispose()
    query = "Ada Brook was born in Leeds, film and role"
    assert find(query, "section_type", section_type="table", limit=4) == ["table"] * 4
    assert find(query, "title", title="Ada Brook", limit=6) == ["Ada Brook"] * 6
    count = store.reject("facts", where="section_type = 'infobox'")
    assert find(query, "status", status="rejected") == ["rejected"] * count != []
    store.remove(where="title <> 'Ada Brook'")
    assert find(query, "title", limit=8) == ["Ada Brook"] * 8


def test_search_goes_through_the_index_once_it_is_built(put, embed, afcs, store, find):
    put(ARTICLE)
    assert "no vectors" in afcs("embeddings", "index", status=2).stderr
    embed()
    before = find("staff")
    assert "'lots' is no amount" in afcs("embeddings", "index", "--memory=lots", status=2).stderr
    assert "Built" in afcs("embeddings", "index", "--memory", "64MB").stdout
    assert "already" in afcs("embeddings", "index").stdout
    with store.database.begin() as connection:
        pid = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    assert find("staff") == before
    with store.database.begin() as connection:
        assert connection.exec_driver_sql("SELECT pg_backend_pid()").scalar() == pid
        connection.exec_driver_sql("SELECT pg_stat_force_next_flush()")
    scans = "SELECT idx_scan FROM pg_stat_all_indexes WHERE indexrelname = 'embeddings_nearest'"
    assert execute(store, scans) == [(1,)]


def test_an_index_whose_build_was_interrupted_is_built_again(put, embed, store):
    put(ARTICLE)
    embed()
    store.index_embeddings()
    index = "'afcs.embeddings_nearest'::regclass"
    execute(store, f"UPDATE pg_index SET indisvalid = false WHERE indexrelid = {index}")
    assert [store.index_embeddings(), store.index_embeddings()] == [True, False]


def test_without_its_model_search_says_so_and_goes_by_words(put, embed, find, server, caplog):
    put(ARTICLE)
    embed()
    by_words = find("museum", words_only=True)
    server.width = 8
    assert find("museum") == by_words != []
    assert "now gives 8 dimensions" in caplog.text
    server.tamper = lambda *_: web.Response(status=503)
    assert find("museum") == by_words
    assert "HTTP 503" in caplog.text


def test_the_command_prints_the_best_facts_first(put, embed, afcs):
    put(ARTICLE)
    embed()
    table = afcs("search", "Kell", "Museum", "--limit", 2).stdout.splitlines()
    assert len(table) == 4 and "Kell Museum" in table[2]
    printed = afcs("search", "movie", "--section-type", "table", "--json").stdout
    hits = list(map(json.loads, printed.splitlines()))
    relevances = [hit["relevance"] for hit in hits]
    assert 1 >= relevances[0] > 0 and relevances == sorted(relevances, reverse=True)
    assert {(hit["section_type"], hit["title"]) for hit in hits} == {("table", "Ada Brook")}


def test_threads_can_share_a_store(put, embed, find):
    put(ARTICLE)
    embed()
    queries = ["staff", "Oslo", "lakes", "movie"] * 3
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(find, queries)) == list(map(find, queries))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "nothing to search"),
        ("x" * 1001, {}, "over 1,000"),
        ("a\0", {}, "NUL"),
        ("a", {"title": "\udcff"}, "UTF-8"),
        ("a", {"limit": 0}, "from 1 to"),
        ("a", {"status": "true"}, "no status 'true'"),
    ],
)
def test_a_bad_search_is_refused(store, text, options, message):
    with pytest.raises(UsageError, match=message):
        store.search(text, **options)


def test_any_text_is_only_ever_words(put, find):
    put(ARTICLE)
    syntax = st.sampled_from([*"'\"\\&|!():*<->%;/. ", "--", "%(t)s", ":ids", "a.b/c'd", "é", "日"])

    @WITH_FIXTURES
    @given(st.lists(syntax, max_size=12).map("".join))
    def check(noise):
        assert "Oslo" in find(f"Oslo {noise}")[0]
        assert find("Oslo", title=noise) == []

    check()


def test_a_query_for_a_weight_matches_just_the_texts_that_have_it(database_url):
    weights = st.lists(st.integers(1, 9), min_size=1, max_size=words.ASKED_WORDS)

    @WITH_FIXTURES
    @given(weights, st.sets(st.sampled_from("abcdefg")), st.integers(1, 30))
    def check(weights, held, least):
        weighted = list(zip("abcdefg", weights, strict=False))
        query = words.holding(weighted, least)
        asked = connection.execute("SELECT %s::tsvector @@ %s::tsquery", [" ".join(held), query])
        assert asked.fetchone() == (sum(w for word, w in weighted if word in held) >= least,)

    with psycopg.connect(database_url) as connection:
        check()


def test_users_own_queries_can_use_the_index_of_words(put, store):
    put(ARTICLE)
    sql = "EXPLAIN SELECT id FROM facts WHERE afcs_words(statement) @@ to_tsquery('english', 'map')"
    with store.database.begin() as connection:
        connection.exec_driver_sql(
            "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off"
        )
        plan = " ".join(connection.exec_driver_sql(sql).scalars())
    assert re.search("Index Scan on facts_words", plan)


@pytest.mark.model
def test_the_real_model_finds_a_fact_from_other_words(put, afcs, monkeypatch):
    monkeypatch.delenv("AFCS_EMBED_URL")
    put(ARTICLE)
    afcs("work", "--stage", "embed", "--drain")
    assert "Oslo" in afcs("search", "relocation to Norway", "--limit", 1).stdout
