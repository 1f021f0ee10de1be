"""Every query of the cookbook finds something. One with a misspelt value would run just as well."""

from afcs_store.workers import work
from tests.docs.pages import ROOT, examples
from tests.stores import execute

TOWN = "Calder Quay has a population of 1,200,000."


def test_every_query_of_the_cookbook_finds_something(store, put, tmp_path):
    texts = {file.stem: file.read_text() for file in sorted((ROOT / "examples").glob("*.md"))}
    titles = {id: text.splitlines()[0].removeprefix("# ") for id, text in texts.items()}
    for id, text in texts.items():
        put(text, titles[id], id, drain=False)
    put(TOWN, "Calder Quay", "town")
    store.export(tmp_path / "corpus")
    execute(store, "UPDATE afcs.documents SET added_at = '2020-01-01Z', wikidata_id = 'Q' || id")
    execute(store, "INSERT INTO afcs.conflicts VALUES (1, 2, true, 'a verifier')")
    put(texts["orla-penhallow"].replace("1957", "1961"), "Orla Penhallow", "orla-penhallow")
    store.reject("facts", where="value = 'Hartwell Steel'")
    work(store)
    cookbook = examples((ROOT / "docs" / "cookbook.md").read_text())
    queries = [example.text for example in cookbook if example.language == "sql"]
    assert queries
    assert [query for query in queries if not list(store.sql(query))] == []
