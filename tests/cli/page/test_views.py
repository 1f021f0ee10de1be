import pytest

from afcs_store import Store
from afcs_store.cli.page import views
from afcs_store.db.read import articles, browsing
from afcs_store.workers import work
from tests.standin.replies import extract, passage, rule_for, verify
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
    assert reply.texts(".figures dt + dd") == ["2", f"{facts}", "100%", f"{samples}", f"{spent:,}"]
    assert reply.texts("#coverage th") == ["Infobox", "List", "Prose", "Table"]
    assert reply.texts("#queue .legend li") == ["0 running", "1 pending", "0 failed"]


def test_paging_passes_every_document_once_even_with_equal_titles(ask, store, tmp_path):
    store.ingest(write_records(tmp_path / "same.jsonl", biographies(2 * views.ROWS + 1), "Same"))
    store.remove("7")
    replies = pages(ask, "documents")
    links = [link for reply in replies for link in reply.links("td a")]
    assert (len(replies), len(links), len(set(links))) == (2, 2 * views.ROWS, 2 * views.ROWS)
    assert ask("documents?title=T").links("td a") == []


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


@pytest.fixture
def troubled(put, model):
    def tamper(body, reply):
        rule, prompt = rule_for(body["messages"]), body["messages"][-1]["content"]
        claim = prompt.partition("Claim:")[2]
        if rule is verify and ("310" in claim or "1971" in claim):
            return "no" if "310" in claim else "banana"
        if rule is passage and "Oslo" in reply:
            return f"Oslo had 777 towers. {reply}"
        return "none" if rule is extract and "maps" in prompt.splitlines()[-1] else reply

    model.tamper = tamper
    put(ARTICLE)


def test_each_reason_leads_to_its_examples(ask, troubled, monkeypatch):
    monkeypatch.setattr(browsing, "SEARCHED_IDS", 7)
    monkeypatch.setattr(views, "ROWS", 1)
    problems = ask("problems")
    [failure] = problems.links("#failures a")
    assert "1971" in ask(failure).texts(".written")[0]
    counts = problems.texts("#drops tr:has(a) .number")
    found = [texts(pages(ask, link), ".written") for link in problems.links("#drops a")]
    assert [len(examples) for examples in found] == list(map(int, counts))
    for word in ("310", "777"):
        assert any(word in text for examples in found for text in examples)


def test_a_failed_task_leads_to_its_document(ask, put, store):
    put(ARTICLE, drain=False)
    execute(store, "UPDATE afcs.tasks SET state = 'failed', error = 'Boom: a & b?'")
    [link] = ask("problems").links("#failures a")
    assert ask(link).texts(".item header a") == ["Ada Brook"]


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
