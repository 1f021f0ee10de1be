import re

import pytest

from afcs_store import Store
from afcs_store.cli.page import views
from afcs_store.cli.page.rendering import address
from afcs_store.db.core import totals
from afcs_store.db.read import articles
from afcs_store.db.read.coverage import percent
from afcs_store.workers import work
from tests.cli.look.changing import change
from tests.stores import ARTICLE, biographies, biography, execute, write_records


def pages(ask, path):
    """Each reply on the way through the links to the next page."""
    replies = [ask(path)]
    while following := replies[-1].links("a[rel=next]"):
        replies.append(ask(following[0]))
    assert {reply.status for reply in replies} == {200}
    return replies


def texts(replies, selector):
    return [text for reply in replies for text in reply.texts(selector)]


def test_every_list_opens_on_an_empty_store(ask):
    for path in (path for path in views.ROUTES if "{" not in path):
        assert ask(path).status == 200, path


def test_a_bad_address_is_explained(ask, put):
    put(biography(1))
    for path, message in {
        "documents/7": "No current document has the id 7",
        "documents/1?recipe=best": "does not run on",
        "documents/one": "malformed",
        "documents/1?page=0": "malformed",
        f"facts/{2**63}": "malformed",
        "facts/9999/evidence": "No fact has the id 9999",
        "samples/9999": "No sample has the id 9999",
        "edits/3": "No edit has the id 3",
        "search?q=a&status=fine": "malformed",
        "search?q=a%00": "malformed",
    }.items():
        reply = ask(path)
        assert (reply.status, message in reply.texts("#error")[0]) == (400, True), path
    for path in ("documents?title=%FF", "documents/1?page=99", "documents/1?segment=999"):
        assert ask(path).status == 200


def test_a_database_that_fails_is_reported(ask, store):
    execute(store, "ALTER TABLE afcs.documents RENAME TO gone")
    reply = ask("documents")
    assert reply.status == 503
    assert "The database failed" in reply.text


def test_the_overview_agrees_with_the_views(ask, put, select):
    put(ARTICLE)
    put(biography(1), id="2", drain=False)
    [(facts, samples)] = select("SELECT (SELECT count(*) FROM facts), count(*) FROM samples")
    [spent] = select("SELECT sum(prompt_tokens + output_tokens) FROM usage")
    reply = ask("")
    share = percent(facts, facts + 4)  # the second document is not read yet
    assert reply.texts(".figures dt + dd") == ["2", f"{facts}", share, f"{samples}", f"{spent:,}"]
    assert reply.texts("#coverage th") == ["Infobox", "List", "Prose", "Table"]
    assert reply.texts("#queue .legend li") == ["0 running", "1 pending", "0 failed"]


def test_paging_passes_every_document_once_even_with_equal_titles(ask, store, tmp_path):
    store.ingest(write_records(tmp_path / "same.jsonl", biographies(2 * views.ROWS + 1), "Same"))
    store.remove("7")
    replies = pages(ask, "documents")
    links = [link for reply in replies for link in reply.links("td a")]
    assert (len(replies), len(links), len(set(links))) == (2, 2 * views.ROWS, 2 * views.ROWS)
    assert "the 50 shortest" in ask("documents?title=same").text


def test_a_title_is_found_by_any_of_its_words_in_any_case(ask, put):
    for id, title in enumerate(["Émile Brook", "Brook Street", "The Who", "AC/DC", "東京都"]):
        put(biography(id), title=title, id=str(id), drain=id == 0)
    for words, titles in {
        "brook": ["Émile Brook", "Brook Street"],
        "BRO emi": ["Émile Brook"],
        "the who": ["The Who"],
        "dc": ["AC/DC"],
        "京都": ["東京都"],
        "' & \\ !": [],
    }.items():
        assert ask(address("documents", title=words)).texts("td a") == titles, words
    assert ask("search?q=Leeds&title=emile").texts(".statement")
    [first, _] = ask("search?q=Leeds&title=brook").links("#titles [data-step]")
    assert ask(first).texts(".statement")


def test_a_long_article_comes_in_pages_that_hold_each_segment_once(ask, put, store):
    rows = "".join(f"| Ship {n} | {'x' * 200} |\n" for n in range(articles.PAGE_CHARS // 80))
    put(
        f"{biography(1)}\n\n## Ships\n\n| Name | Note |\n|-|-|\n{rows}\n## End\n\nDone.",
        drain=False,
    )
    replies, whole = pages(ask, "documents/1"), store.show(1).segments()
    links = [link for reply in replies for link in reply.links("a[data-panel]")]
    assert [link.partition("#s")[2] for link in links] == [str(each.id) for each in whole]
    assert len(replies) == 3
    assert texts(replies, "th[scope=col]") == ["Name", "Note"] * 3
    assert "page 3 of 3" in ask(links[-1]).texts(".byline")[0]
    assert ask(replies[0].links(".outline a")[-1]).texts(".text h2")[-1] == "End"


def test_each_edit_shows_its_text_and_its_facts(ask, put, monkeypatch):
    monkeypatch.setattr(views, "EDITS", 1)
    for text in (ARTICLE, ARTICLE.replace("Nora", "Vera"), "Rome lies in Italy."):
        put(text)
    rewritten, renamed = pages(ask, "edits")
    assert (renamed.texts("del mark"), renamed.texts("ins mark")) == (["Nora"], ["Vera"])
    assert renamed.texts(".changes td a") == ["Nora", "Vera"]
    assert "retired" in ask(renamed.links(".changes td a")[0]).texts(".fact .pill")
    assert len(rewritten.texts("del")) == views.ROWS_OF_LISTED_EDIT
    assert "Under Ice" in ask(rewritten.links(".muted a")[0]).texts("del")
    assert ask("edits?document=2").texts(".edit") == []


def test_a_rename_is_shown_among_the_edits(ask, put):
    put(ARTICLE, drain=False)
    put(ARTICLE.replace("## Career", "## Work"), drain=False)
    assert ask("edits").texts(".changes td") == ["renamed", "heading", "Career", "Work"]


@pytest.fixture
def troubled(put, store):
    """Two refused facts, a verdict that failed, and two lines that extraction dropped."""
    put(ARTICLE)
    refuse = """
        UPDATE afcs.verdicts SET status = '{}', reason = '{}', failed = {}
        WHERE fact_id = (SELECT min(id) FROM afcs.facts WHERE statement LIKE '%%{}%%')
    """
    for values in (
        ("unsupported", "contradicted: one", False, 310),
        ("unsupported", "contradicted: two", False, 45),
        ("not_found", "no usable reply", True, 1971),
    ):
        change(store, refuse.format(*values))
    change(store, "DELETE FROM afcs.facts WHERE statement LIKE '%%900%%'")
    change(
        store,
        """
        INSERT INTO afcs.drops (document_id, segment_id, recipe, stage, reason, text)
        SELECT 1, id, 'afcs', 'extract', 'invented number', 'It holds ' || n FROM afcs.segments,
            generate_series(776, 777) n WHERE text LIKE '%%900%%'
        """,
    )
    drops = {("verify", "contradicted"): 2, ("extract", "invented number"): 2, ("verify", "old"): 1}
    with store.database.begin() as connection:
        connection.exec_driver_sql("DELETE FROM afcs.totals WHERE measure = 'drops'")
        totals.add(connection, {("afcs", "drops", *key): count for key, count in drops.items()})
    work(store)


def followed(ask, link):
    reply = ask(link)
    return ask(reply.headers["Location"]) if reply.status == 303 else reply


def test_each_link_under_problems_leads_to_examples_and_each_of_those_to_its_text(
    ask, troubled, monkeypatch
):
    links = ask("problems").links("#failures a, #drops a")
    monkeypatch.setattr(views, "ROWS", 1)
    lists = [pages(ask, link) for link in links]
    assert [len(replies) for replies in lists] == [1, 2, 2]
    for reply in (reply for replies in lists for reply in replies):
        [text], [link] = reply.texts(".written"), reply.links(".item a")
        assert text in followed(ask, link).texts("#panel")[0]


def test_a_list_that_is_cut_says_so(ask, troubled, store, monkeypatch):
    monkeypatch.setattr(views, "ROWS", 1)
    monkeypatch.setattr(views, "MOST_HITS", 2)
    change(store, "UPDATE afcs.verdicts SET failed = true, reason = 'x' WHERE reason IS NOT NULL")
    assert "the 1 most common of 3 reasons" in ask("problems").texts("#drops")[0]
    assert ask("problems/failures?stage=verify&reason=x").texts("#cut")
    assert ask("search?q=Brook&hits=2").texts("#cut")
    assert not ask("search?q=Leeds&hits=2").texts("#cut")


def test_dropped_facts_are_told_from_no_fact(ask, troubled, afcs):
    assert ask("documents/1").texts(".segment.dropped") == ["The Museum holds 900 maps."]
    assert "facts dropped by a check: invented number" in afcs("show", "Ada Brook").stdout


def test_the_overview_shows_open_failures_and_no_verdict_for_them(ask, troubled, select):
    [facts] = select("SELECT count(*) FROM facts")
    reply = ask("")
    assert not re.search("no work (is )?left", reply.text.lower())
    assert reply.texts("#queue .alert") == ["1 failure"]
    assert reply.texts("#progress .number")[:2] == [str(facts), str(facts - 1)]


def test_an_audits_verdicts_are_counted_listed_and_shown_on_their_rows(ask, put, store, afcs):
    put(biography(1))
    execute(
        store,
        """
        INSERT INTO afcs.audits (document_id, recipe, judge, item, kind, verdict, fact_id, text)
        VALUES (1, 'afcs', 'big', 1, 'fact', 'untrue', 1, 'Bad.'),
               (1, 'afcs', 'big', 2, 'source_fact', 'missed', NULL, 'Left out.')
        """,
    )
    untrue, missed = map(ask, ask("problems").links("#audit a"))
    assert missed.texts(".written") == ["Left out."]
    assert followed(ask, untrue.links(".item a")[0]).texts(".wanted .pill.untrue") == ["untrue"]
    assert "untrue, by big" in afcs("trace", "--fact", 1).stdout


def test_conflicts_are_listed_side_by_side_with_a_way_to_each_text(ask, put, store, monkeypatch):
    monkeypatch.setattr(views, "ROWS", 1)
    put(biography(1))
    execute(store, "INSERT INTO afcs.conflicts VALUES (1, 2, true, 'big'), (1, 3, true, 'big')")
    replies = pages(ask, "problems/conflicts")
    assert texts(replies, ".item header a") == ["Fact 1", "Fact 2", "Fact 1", "Fact 3"]
    assert ask(replies[1].links("[data-step]")[1]).texts(".fact.wanted header a") == ["Fact 3"]


def test_undoing_says_so_if_the_row_stays_out(ask, url, put, store, select):
    def undo(view, id):
        form = {"view": view, "id": id, "undo": 1, "tell": 1}
        return ask("reject", form, Origin=url.removesuffix("/the-key/")).text.strip()

    put(biography(1))
    [sample] = select("SELECT min(sample_id) FROM sample_facts WHERE fact_id = 1")
    store.reject("samples", [sample])
    store.reject("facts", [1])
    assert undo("samples", sample) == f"Sample {sample} is no longer rejected, but it is retired"
    assert undo("facts", 1) == "Restored fact 1"


def test_a_failed_task_leads_to_its_document(ask, put, store):
    put(ARTICLE, drain=False)
    execute(store, "UPDATE afcs.tasks SET state = 'failed', error = 'Boom: a & b?'")
    [link] = ask("problems").links("#failures a")
    assert ask(link).texts(".item header a") == ["Ada Brook"]
    assert ask("documents").texts(".pill") == ["failed"]


def test_rejections_are_listed(ask, put, store, monkeypatch):
    monkeypatch.setattr(views, "ROWS", 2)
    put(ARTICLE)
    for view in ("samples", "facts"):
        store.reject(view, [1, 2, 3])
        listed = texts(pages(ask, f"problems/rejected?view={view}"), ".item header a")
        assert [int(text.split()[1]) for text in listed] == [3, 2, 1]


def test_a_recipe_without_facts_shows_its_samples_by_the_text(ask, put, store):
    put(biography(1), recipes=["afcs", "raw"])
    work(store)
    article = ask("documents/1?recipe=raw")
    assert (article.texts(".segment mark"), len(article.texts(".segment.written_from"))) == ([], 4)
    chosen = ask(article.links(".segment")[0])
    [link] = chosen.links("#panel .sample header a")
    assert "Brook won 3 medals." in ask(link).texts("p.item")


def test_a_recipe_that_borrows_facts_shows_them(ask, store, tmp_path):
    with Store(recipes={"mine": {"facts_from": "afcs"}}) as declaring:
        declaring.ingest(write_records(tmp_path / "one.jsonl", biographies(1)), recipes=["mine"])
    work(store)
    assert ask("documents/1?recipe=mine").texts(".key") == ask("documents/1").texts(".key")
    assert "supported" in ask("documents/1?recipe=mine").texts(".key")[0]
    [facts] = store.status().facts.values()
    assert ask("documents").texts("td.number:not(.muted)") == [str(facts), "100.0%"]
    assert ask("").texts("#progress .number") == [str(facts)] * 4
